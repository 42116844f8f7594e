// The public API. The modules in src/ take their types from here, so tsc holds the two together.

import type {
  Event,
  Fact,
  ListedApproval,
  ListedThread,
  Mode,
  Outcome,
  Reminder,
  RunSummary,
  Standing,
  Status,
  Thread,
} from "./types.js";

export type * from "./types.js";

export interface ClientOptions {
  /** Sent as a bearer token. */
  token?: string | undefined;
  /** Sent with every request. */
  headers?: Record<string, string>;
  /** For how long a request that cannot be served just now is sent again. The default is a minute. */
  retryForMs?: number;
  /** After how long a silence a connection counts as broken. The default is a minute. */
  timeoutMs?: number;
  /** In place of the global one, for settings such as a proxy. */
  fetch?: typeof fetch;
}

export interface Abortable {
  /** Stops this call, which then throws the signal's reason. The run goes on. */
  signal?: AbortSignal | undefined;
}

/** A path, a `File`, or bytes with a name. Without a `mediaType`, the server works out what it is. */
export type AttachmentSource = string | File | { name: string; data: Uint8Array; mediaType?: string };

/** A schema of a library that implements Standard JSON Schema, such as Zod. */
export interface TypedSchema<Answer> {
  readonly "~standard": {
    readonly jsonSchema: { readonly input: (options: { target: "draft-2020-12" }) => Record<string, unknown> };
    readonly validate: (value: unknown) => Validation<Answer> | Promise<Validation<Answer>>;
  };
}

export type Validation<Answer> =
  | { readonly value: Answer; readonly issues?: undefined }
  | { readonly issues: readonly { readonly message: string }[] };

/** A plain JSON Schema says nothing to the compiler, so name the type beside it: `start<Ticket>(…)`. */
export type OutputSchema<Answer> = TypedSchema<Answer> | Record<string, unknown>;

export interface StartOptions<Answer> extends Abortable {
  /** The thread to continue or to begin. By default, a new one. */
  thread?: string | undefined;
  mode?: Mode;
  /** Values for scripts, by name. */
  variables?: Record<string, unknown>;
  /** For this run's tools and policies. The model never sees it. */
  metadata?: Record<string, unknown>;
  attachments?: readonly AttachmentSource[];
  outputSchema?: OutputSchema<Answer>;
  /** A start with the same key gives the same run. By default, a random one. */
  idempotencyKey?: string | undefined;
}

/** A client of one server. */
export class Terret {
  /** @param url By default, `http://127.0.0.1:7860`. */
  constructor(url?: string | URL, options?: ClientOptions);
  /** A client that acts for this user. It shares this one's connections, so it is cheap. */
  asUser(user: string): Terret;
  /** Resolves once the run is stored. */
  start<Answer = unknown>(input: string, options?: StartOptions<Answer>): Promise<Run<Answer>>;
  /** A run that was started earlier. Here `outputSchema` only gives its result a type. */
  getRun<Answer = unknown>(run: string, options?: { outputSchema?: OutputSchema<Answer> }): Promise<Run<Answer>>;
  /** The newest first. `since` is such as `2h`, `2026-11-30` or a time in RFC 3339. */
  listRuns(options?: { status?: Status; since?: string; pageSize?: number }): AsyncGenerator<RunSummary, void>;
  /** The most recently used first. */
  listThreads(options?: { pageSize?: number }): AsyncGenerator<ListedThread, void>;
  /** Its runs, messages, variables and plugin state. */
  readThread(thread: string, options?: { messages?: boolean }): Promise<Thread>;
  /** Deletes all that is stored of it. */
  deleteThread(thread: string): Promise<void>;
  /** What the agent remembers of the caller, the oldest first. */
  readMemory(): Promise<Fact[]>;
  /** Removes a fact from the caller's memory. */
  forgetFact(id: string): Promise<void>;
  /** The caller's reminders that have yet to fire, the soonest first. */
  listReminders(): Promise<Reminder[]>;
  /** Cancels one of those. */
  cancelReminder(id: string): Promise<void>;
  /** Those that the caller may decide, the oldest first. */
  listApprovals(options?: { pageSize?: number }): AsyncGenerator<ListedApproval, void>;
  /**
   * Decides as an approver, and resolves once that is stored.
   * An approver may not read the run, so a `conflict` with `responseLost` may be with this very decision.
   */
  decide(run: string, approval: string, approve: boolean, reason?: string): Promise<void>;
  /** Cancels their runs, and deletes all that is stored of them. It needs the role `admin`. */
  eraseUser(user: string): Promise<void>;
}

/** A handle on a run. The run itself is on the server, and goes on without it. */
export interface Run<Answer = unknown> {
  readonly id: string;
  readonly thread: string;
  /** Its events until it ends or pauses. They begin after the last that this handle gave, or after a `seq`. */
  events(options?: { after?: number } & Abortable): AsyncGenerator<Event, void>;
  /** Waits until it ends or pauses, and says how. */
  wait(options?: Abortable): Promise<Outcome>;
  /** Waits for its answer. If it pauses or ends without one, the error's `code` is its status. */
  result(options?: Abortable): Promise<Answer>;
  /** Where it stands now. */
  read(options?: Abortable): Promise<Standing>;
  /** Resolves once the decision is stored. `arguments` replace all of the call's own. */
  approve(approval: string, reason?: string, options?: { arguments?: Record<string, unknown> }): Promise<void>;
  /** Resolves once the decision is stored. */
  deny(approval: string, reason?: string): Promise<void>;
  /** Resolves once the answer is stored. */
  answer(question: string, answer: string): Promise<void>;
  /** Sets a run that failed going again. */
  resume(): Promise<void>;
  /** Ends it. A run that has ended already keeps its outcome. */
  cancel(): Promise<Outcome>;
  /** One of the `files` of an outcome or of a tool's result. */
  readFile(ref: string): Promise<Uint8Array>;
  /** The whole of a result or a variable that came as a preview. */
  readValue(ref: string): Promise<unknown>;
}

/** The server refused a request or could not be reached, or a run has no answer to give. */
export class TerretError extends Error {
  constructor(code: string, message: string, details?: { status?: number; outcome?: Outcome; cause?: unknown });
  /** Stable, and in snake_case. */
  readonly code: string;
  /** The HTTP status, if the server refused the request. */
  readonly status: number | undefined;
  /** How the run ended or paused, if the error is about its answer. */
  readonly outcome: Outcome | undefined;
  /** How often the request was sent. */
  readonly attempts: number;
  /** Whether one of those attempts may have been served, though its response never came. */
  readonly responseLost: boolean;
}
