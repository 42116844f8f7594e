// The public API. The modules in src/ take their types from here, so tsc holds the two together.

// biome-ignore lint/complexity/noUselessEmptyExport: without it, a declaration file exports its unmarked names too
export {};

/** A whole number. It is a plain `number` in code, and `integer` in a tool's schema. */
export type Integer = number & { readonly "~integer"?: never };

/** A failure that the model can read and work around. Throw it from a tool or a policy. */
export class Failure extends Error {
  /**
   * @param code Short, stable and snake_case, such as `not_found`.
   * @param message One sentence for the model: what went wrong, and what might work instead.
   */
  constructor(code: string, message: string, options?: { cause?: unknown });
  readonly code: string;
}

// biome-ignore lint/suspicious/noExplicitAny: only the plugin knows the shape of its JSON
type Json = any;

/** Who is calling, and how the app has configured this plugin. */
export interface Context {
  /** The same when a run resumes, so fit for an idempotency key. */
  id: string;
  /** The agent's name. */
  agent: string;
  /** The user's name. */
  user: string;
  /** The user's roles, when the run began. */
  roles?: string[];
  /** The conversation's id. */
  thread: string;
  /** The run's id. */
  run: string;
  /** The `config` of the plugin's table in `agent.toml`, and of a policy's file over that. */
  config: Record<string, Json>;
  /** What the run's caller said of it. It is the caller's claim, and the model never sees it. */
  metadata?: Record<string, Json>;
  /** In a policy: the user's request. */
  request?: string;
  /** In a policy: its name, since several files can name one plugin. */
  policy?: string;
}

/** The circumstances of the current call. */
export function context(): Context;

/** A variable that the app grants through `env` or `secrets`. Outside Wasm, one of the process. */
export function env(name: string): string | undefined;

/**
 * What a plugin remembers, as JSON. Every call gets a fresh instance, so nothing else carries over.
 * Calls that share state run as if one at a time, and writes are kept only if the call succeeds.
 */
export const state: {
  /** The value under a key. */
  get<T = Json>(key: string): T | undefined;
  /** Remembers a value. */
  set(key: string, value: unknown): void;
  /** Forgets a value. */
  remove(key: string): void;
  /** Every key, in order. */
  keys(): string[];
};

export type JsonSchema = { [keyword: string]: unknown };

type Validation<Output> =
  | { value: Output; issues?: undefined }
  | { issues: readonly { message: string; path?: readonly (PropertyKey | { key: PropertyKey })[] | undefined }[] };

/** A Standard Schema that can also give its JSON Schema, as those of Zod 4.2 and later can. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
    readonly validate: (value: unknown) => Validation<Output> | Promise<Validation<Output>>;
    readonly jsonSchema: Record<"input" | "output", (options: { target: "draft-2020-12" }) => JsonSchema>;
  };
}

export interface ToolOptions<Input = JsonSchema | StandardSchema> {
  /** What the model reads to choose this tool. By default, the export's JSDoc. */
  description?: string;
  /** The schema of the arguments, which are always an object. By default there are none. */
  input?: Input;
  /** The schema of the result. The host holds the tool to it. */
  output?: JsonSchema | StandardSchema;
  /** Its name, in place of the export's. */
  name?: string;
  /** It changes nothing, so its calls may run side by side. */
  readOnly?: boolean;
  /** A second call does no harm, so it may run again after a crash. */
  idempotent?: boolean;
  /** It may delete or overwrite. */
  destructive?: boolean;
}

export interface Tool<Arguments = Json, Result = unknown> {
  (input?: Arguments): Result;
  /** @internal How the build knows a tool. */
  readonly toolOptions: ToolOptions;
}

/** A tool whose arguments a Standard Schema describes and parses. */
export function tool<Input, Output, Result>(
  options: ToolOptions & { input: StandardSchema<Input, Output> },
  run: (input: Output) => Result,
): Tool<Input, Promise<Awaited<Result>>>;
/** A tool whose arguments a JSON Schema describes. */
export function tool<Arguments = Json, Result = unknown>(
  options: ToolOptions<JsonSchema>,
  run: (input: Arguments) => Result,
): Tool<Arguments, Result>;

/** What a tool call came to. */
export type Envelope = { ok: true; data: Json } | { ok: false; code: string; error: string };

interface Subjects {
  /** The user's request, or one of its variables, before any model sees it. */
  input: { text: string };
  /** A validated call, before it runs. A replacement cannot change `tool`. */
  "tool-call": { tool: string; arguments: Record<string, Json> };
  /**
   * Any outcome of a call, denials included. `ran` is whether the tool was started, or may have been, and `succeeded`
   * whether it succeeded, whatever earlier policies have made of `result`.
   */
  "tool-result": { tool: string; arguments: Record<string, Json>; result: Envelope; ran: boolean; succeeded: boolean };
  /** The answer, before the user sees it. `value` is what `final_answer` was given, unless that was text. */
  answer: { text: string; value?: Json };
}

/** Where a policy is asked. */
export type Stage = keyof Subjects;

/** What a policy is asked about. */
export type Subject<S extends Stage = Stage> = { [Each in S]: { stage: Each } & Subjects[Each] }[S];

/** What a policy says. It can narrow what a run may do, and never overrule another policy. */
export type Verdict =
  | { verdict: "allow" }
  | { verdict: "deny"; reason: string }
  | { verdict: "ask"; question: string }
  | { verdict: "replace"; subject: Subject };

export interface Policy<S extends Stage = Stage, Result = Verdict | Promise<Verdict>> {
  (subject: Subject<S>): Result;
  /** @internal How the build knows a policy. */
  readonly policyStages: readonly S[];
}

/** The plugin's custom policy, which is asked at the stages named. An exception counts as a denial. */
export function policy<S extends Stage, Result extends Verdict | Promise<Verdict>>(
  stages: S | readonly S[],
  check: (subject: Subject<S>) => Result,
): Policy<S, Result>;

/** The policy has no objection. */
export function allow(): Verdict;
/** Refuse, with this reason. */
export function deny(reason: string): Verdict;
/** Wait for a person, who is shown this question. */
export function ask(question: string): Verdict;
/** Go on with this subject instead. */
export function replace(subject: Subject): Verdict;
