const whole = new Intl.NumberFormat("en");
const rough = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const moment = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });
const clock = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });

export const count = (number: number) => whole.format(number);

export const plural = (number: number, noun: string) =>
  `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** `12.3K`, `0.4`. */
export const about = (number: number) => rough.format(Math.round(number * 10) / 10);

export function span(seconds: number): string {
  if (seconds === 0) return "0 s";
  if (seconds < 1) return `${Math.ceil(seconds * 1000)} ms`;
  if (seconds < 120) return `${about(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

/** In the browser's zone. */
export const dateAndTime = (time: string | number) => moment.format(new Date(time));
export const timeOfDay = (time: string | number) => clock.format(new Date(time));

export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

const spellings = new Map(
  "AMQP CA HTTP ID JetStream NATS RabbitMQ SASL SQL TLS URL"
    .split(" ")
    .map((word) => [word.toLowerCase(), word]),
);

/** A setting's key as a label: `ca_file` gives "CA file". */
export const labelOf = (key: string) =>
  capital(
    key
      .split("_")
      .map((word) => spellings.get(word) ?? word)
      .join(" "),
  );

export const messageOf = (error: unknown) =>
  error instanceof Error ? error.message : String(error);
