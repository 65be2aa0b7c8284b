# `rowcall settings` explains every key. Secrets can stand in /etc/rowcall/environment, as NAME=value,
# and be used here as ${NAME}. After a change: systemctl reload rowcall
state: /var/lib/rowcall/state

# Make the first admin with: sudo -u rowcall rowcall user invite -c /etc/rowcall/rowcall.yaml
console:
  listen: 127.0.0.1:8470
  files: /var/lib/rowcall/files
