// Database URLs, and their parts as a form asks for them.

export interface DatabaseType {
  title: string;
  /** Matches its URLs. */
  pattern: RegExp;
  example: string;
  /** For a type whose URL can be put together from an `Address`. */
  parts?: { scheme: string; port: string };
}

export const postgresql: DatabaseType = {
  title: "PostgreSQL",
  pattern: /^(jdbc:)?postgres/,
  example: "postgresql://db.example.org:5432/crm?sslmode=require",
  parts: { scheme: "postgresql", port: "5432" },
};

export const databaseTypes: DatabaseType[] = [
  postgresql,
  {
    title: "MySQL or MariaDB",
    pattern: /^(jdbc:)?(mysql|mariadb)/,
    example: "mysql://db.example.org:3306/crm?sslmode=require",
    parts: { scheme: "mysql", port: "3306" },
  },
  {
    title: "Oracle",
    pattern: /^jdbc:oracle/,
    example: "jdbc:oracle:thin:@db.example.org:1521/crm",
  },
  {
    title: "SQL Server",
    pattern: /^jdbc:(jtds:)?sqlserver/,
    example: "jdbc:sqlserver://db.example.org:1433;databaseName=crm",
  },
  {
    title: "Db2 for Linux, Unix, Windows or z/OS",
    pattern: /^jdbc:db2/,
    example: "jdbc:db2://db.example.org:446/crm",
  },
  {
    title: "Db2 for i (AS/400)",
    pattern: /^jdbc:as400/,
    example: "jdbc:as400://db.example.org/crm",
  },
  { title: "SQLite", pattern: /^(jdbc:)?sqlite/, example: "sqlite:crm.db" },
  {
    title: "Another, through ODBC",
    pattern: /^odbc:/,
    example: "odbc:Driver=NAME;Server=db.example.org;Database=crm",
  },
];

export const typeOf = (url: string) => databaseTypes.find(({ pattern }) => pattern.test(url));

export interface Address {
  host: string;
  port: string;
  database: string;
  ssl: string;
}

export const blankAddress: Address = { host: "", port: "", database: "", ssl: "require" };

export function urlOf(type: DatabaseType, { host, port, database, ssl }: Address): string {
  if (!type.parts || !host.trim()) return "";
  const isIpv6 = /^[\da-f]*(:[\da-f]*){2,}$/i.test(host);
  const server = isIpv6 ? `[${host}]` : encodeURIComponent(host.trim());
  return `${type.parts.scheme}://${server}:${port || type.parts.port}/${encodeURIComponent(database)}?sslmode=${ssl}`;
}

/** Undefined unless the parts say all that the URL does. */
export function addressOf(url: string): Address | undefined {
  const [, host, port, database, ssl] =
    /^\w+:\/\/([\w.-]+):(\d+)\/([\w.-]+)\?sslmode=([\w-]+)$/.exec(url) ?? [];
  return host && port && database && ssl ? { host, port, database, ssl } : undefined;
}
