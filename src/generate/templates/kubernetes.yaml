# README.md names the two secrets that must be there first.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "<<name>>"
data:
  rowcall.yaml: |
<<configuration>>
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "<<name>>"
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: "<<name>>"}
  template:
    metadata:
      labels: {app.kubernetes.io/name: "<<name>>"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: "<<name>>"}
      containers:
        - name: rowcall
          image: "<<name>>"
          command: [rowcall, run, --config, /config/rowcall.yaml]
          envFrom:
            - secretRef: {name: "<<name>>"}
          ports:
            - {name: https, containerPort: 8470}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: config
          configMap: {name: "<<name>>"}
        - name: tls
          secret: {secretName: "<<name>>-tls", defaultMode: 0440}
---
apiVersion: v1
kind: Service
metadata:
  name: "<<name>>"
spec:
  selector: {app.kubernetes.io/name: "<<name>>"}
  ports:
    - {name: https, port: 8470, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "<<name>>"
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: "<<name>>"}
