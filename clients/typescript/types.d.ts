// The API's types. Made by clients/generate from the server's OpenAPI document, so do not edit them.

export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
  schemas: {
    App: {
      name: string;
      description: string;
      /** @description Requests to try. */
      examples: string[];
      /** @description That of runs which choose none. */
      mode: string;
      plugins: components["schemas"]["AboutPlugin"][];
      policies: components["schemas"]["AboutPolicy"][];
      /** @description Its specialists. */
      agents: components["schemas"]["Described"][];
      skills: components["schemas"]["Described"][];
      /** @description Whether it remembers facts about its users. */
      memory: boolean;
      /** @description Whether it can set reminders. */
      reminders: boolean;
      /** @description What loading found wrong. */
      problems: string[];
      tools: components["schemas"]["AboutTool"][];
      /** @description Who is asking. */
      user: string;
      /** @description Their roles. */
      roles: string[];
      /** @description They are an admin, or the only user of a server that takes no tokens. */
      runs_the_app: boolean;
    };
    AboutPlugin: {
      name: string;
      /** @description By the keys of its table in `agent.toml`. */
      grants: Record<string, unknown>;
    };
    AboutPolicy: {
      name: string;
      type: string;
      /** @description The tools that it is about, if it names any. */
      tools: string[];
    };
    Described: {
      name: string;
      description: string;
    };
    /** @description What a tool says about itself. */
    AboutTool: {
      /** @description Unique in an app. */
      name: string;
      /** @description What the model reads to choose this tool. */
      description: string;
      /** @description A JSON Schema for the arguments. */
      input_schema: unknown;
      /** @description A JSON Schema that the result's data must fit. */
      output_schema?: unknown;
      /**
       * @description MCP's tool annotations, such as `readOnlyHint`.
       * @default {}
       */
      annotations: {
        [key: string]: unknown;
      };
      /** @description The plugin, the server or the API that it comes from. */
      source: string;
    };
    /** @description The `run_finished` event of a run that has ended or paused. */
    Outcome: {
      /** @constant */
      type: "run_finished";
      /** @description The run's id. */
      run: string;
      /** @description Its thread's id. */
      thread: string;
      /** @description Where it stands. */
      status: components["schemas"]["Status"];
      /** @description Text, or the value given to `final_answer`. Null where there is none. */
      answer: unknown;
      /** @description Why it failed. */
      error?: string | null;
      /** @description The approvals that it waits for. */
      approvals: components["schemas"]["Approval"][];
      /** @description The questions that it waits for an answer to. */
      questions: components["schemas"]["Question"][];
      /** @description The images and other files that its tools have returned. */
      files: components["schemas"]["StoredFile"][];
      /** @description The passages that its answer cites. A search in its thread has returned each. */
      citations: components["schemas"]["Passage"][];
      /** @description What it cost. */
      usage: components["schemas"]["Usage"];
      /** @description The models that replied, in the order of their first replies. */
      models: string[];
      /** Format: uint64 */
      seq?: number | null;
    };
    /** @description Where a run stands. */
    Status: "running" | "interrupted" | "waiting" | "answered" | "blocked" | "failed" | "cancelled";
    /** @description Something that a person must approve or deny before a run goes on. */
    Approval: {
      /** @description Unique in its run. */
      id: string;
      /** @description `input`, `tool-call`, `tool-result` or `answer`. */
      stage: string;
      /** @description The question. */
      message: string;
      /** @description The specialist that needs it. */
      agent?: string | null;
      /** @description The id of the call, at the stages of one. */
      call?: string | null;
      /** @description The tool, at the stages of a call. */
      tool?: string | null;
      /** @description The exact arguments, at the stages of a call. */
      arguments?: unknown;
      /** @description Someone other than the requester must decide it, with a role from each of these lists. */
      approvers?: string[][];
      /**
       * Format: int64
       * @description When it is denied if nobody has decided, in milliseconds since 1970.
       */
      expires_at?: number | null;
      /** @description Why the guard against untrusted content asks, a sentence each. They end the `message` too. */
      untrusted?: string[];
    };
    /** @description Something that an agent has asked its user. */
    Question: {
      /** @description Unique in its run. */
      id: string;
      /** @description The question. */
      message: string;
      /** @description Answers to offer. Any other will do too. */
      choices?: string[];
      /** @description The specialist that asks. */
      agent?: string | null;
    };
    /** @description A file that is stored with its thread, and can be downloaded. */
    StoredFile: {
      /** @description What to call it. It has no folder in it. */
      name: string;
      /** @description Such as `image/png`. */
      media_type: string;
      /**
       * Format: uint64
       * @description Its size.
       */
      bytes: number;
      /** @description This fetches it. */
      ref: string;
    };
    /** @description A part of a document. */
    Passage: {
      /** @description An answer cites it as `[id]`. */
      id: string;
      /** @description Its collection's name, in an app that has several. */
      collection?: string | null;
      /** @description Its file's path in the collection's folder. */
      file: string;
      /**
       * Format: uint32
       * @description Its page or slide, from 1.
       */
      page?: number | null;
      /** @description The heading or the sheet that it stands under. */
      heading?: string | null;
      /** @description What it says. */
      text: string;
    };
    /** @description A run's receipt. */
    Usage: {
      /**
       * Format: uint64
       * @description Times that the model was asked what to do next.
       */
      steps: number;
      /**
       * Format: uint64
       * @description Calls that reached the gate.
       */
      tool_calls: number;
      /**
       * Format: uint64
       * @description Tokens sent, for every purpose.
       */
      input_tokens: number;
      /**
       * Format: uint64
       * @description The part of those that a provider read from its cache.
       * @default 0
       */
      cached_tokens: number;
      /**
       * Format: uint64
       * @description Tokens received.
       */
      output_tokens: number;
      /**
       * Format: double
       * @description What the tokens cost. Null unless every model that replied has a price.
       * @default null
       */
      cost: number | null;
      /**
       * Format: uint64
       * @description Time spent running, without pauses.
       */
      duration_ms: number;
    };
    /** @description One thing that happened in a run. */
    Event:
      | components["schemas"]["RunStartedEvent"]
      | components["schemas"]["RequestEvent"]
      | components["schemas"]["RunResumedEvent"]
      | components["schemas"]["TextDeltaEvent"]
      | components["schemas"]["RetryEvent"]
      | components["schemas"]["TextEvent"]
      | components["schemas"]["ToolCallEvent"]
      | components["schemas"]["ToolResultEvent"]
      | components["schemas"]["AttachmentEvent"]
      | components["schemas"]["PlanEvent"]
      | components["schemas"]["ReflectionEvent"]
      | components["schemas"]["VariableEvent"]
      | components["schemas"]["StateEvent"]
      | components["schemas"]["CompactedEvent"]
      | components["schemas"]["PolicyEvent"]
      | components["schemas"]["ApprovalRequestedEvent"]
      | components["schemas"]["ApprovalDecidedEvent"]
      | components["schemas"]["QuestionAskedEvent"]
      | components["schemas"]["QuestionAnsweredEvent"]
      | components["schemas"]["RunFinishedEvent"];
    /** @description What started a run that no person asked for. */
    Trigger: {
      /** @description What sort of thing it is. */
      kind: components["schemas"]["TriggerKind"];
      /** @description The name of its table in `agent.toml`, or a reminder's id. */
      name: string;
      /** @description When it was due, or was fired by hand, in RFC 3339. A webhook has none. */
      due?: string | null;
    };
    /** @description The sorts of [`Trigger`]. */
    TriggerKind: "schedule" | "webhook" | "reminder";
    Envelope:
      | {
          /** @constant */
          ok: true;
          data: unknown;
        }
      | {
          /** @constant */
          ok: false;
          code: string;
          error: string;
        };
    /** @description One step of a plan. */
    PlanStep: {
      /** @description What is to be done. */
      text: string;
      /** @description Whether the planner says that it is. */
      done: boolean;
    };
    /** @description How a run ended or paused. */
    Ending: {
      /** @description The run's id. */
      run: string;
      /** @description Its thread's id. */
      thread: string;
      /** @description Where it stands. */
      status: components["schemas"]["Status"];
      /** @description Text, or the value given to `final_answer`. Null where there is none. */
      answer: unknown;
      /** @description Why it failed. */
      error?: string | null;
      /** @description The approvals that it waits for. */
      approvals: components["schemas"]["Approval"][];
      /** @description The questions that it waits for an answer to. */
      questions: components["schemas"]["Question"][];
      /** @description The images and other files that its tools have returned. */
      files: components["schemas"]["StoredFile"][];
      /** @description The passages that its answer cites. A search in its thread has returned each. */
      citations: components["schemas"]["Passage"][];
      /** @description What it cost. */
      usage: components["schemas"]["Usage"];
      /** @description The models that replied, in the order of their first replies. */
      models: string[];
    };
    /** @description A run that goes on. */
    Running: {
      run: string;
      thread: string;
      /** @constant */
      status: "running";
    };
    RunPage: {
      runs: components["schemas"]["RunSummary"][];
      /** @description Null on the last page. */
      next: string | null;
    };
    /** @description A run, as listings show it. */
    RunSummary: {
      /** @description The run's id. */
      run: string;
      /** @description Its thread's id. */
      thread: string;
      /** @description Whom the thread belongs to. */
      user: string;
      /** @description Where it stands. */
      status: components["schemas"]["Status"];
      /** @description Whether it is one call of a tool, with no model. */
      direct: boolean;
      /** @description The start of its request. */
      input: string;
      /**
       * Format: int64
       * @description When it began, in milliseconds since 1970.
       */
      started_at: number;
      /** @description The schedule, webhook or reminder that started it. Null if a person or a program asked. */
      trigger: components["schemas"]["Trigger"] | null;
    };
    Standing: components["schemas"]["Outcome"] | components["schemas"]["Running"];
    RequestPage: {
      /** @description Up to ten, as `terret show --requests` prints them. */
      requests: unknown[];
      /**
       * Format: uint
       * @description How many the run has.
       */
      total: number;
    };
    Decisions: {
      decisions: components["schemas"]["DecidedApproval"][];
    };
    /** @description An approval, as listings show it. It tells nothing else of its thread. */
    DecidedApproval: {
      /** @description The run that asked. */
      run: string;
      /** @description Whose run it is. */
      user: string;
      /** @description Unique in its run. */
      id: string;
      /** @description `input`, `tool-call`, `tool-result` or `answer`. */
      stage: string;
      /** @description The question. */
      message: string;
      /** @description The specialist that needs it. */
      agent?: string | null;
      /** @description The id of the call, at the stages of one. */
      call?: string | null;
      /** @description The tool, at the stages of a call. */
      tool?: string | null;
      /** @description The exact arguments, at the stages of a call. */
      arguments?: unknown;
      /** @description Someone other than the requester must decide it, with a role from each of these lists. */
      approvers?: string[][];
      /**
       * Format: int64
       * @description When it is denied if nobody has decided, in milliseconds since 1970.
       */
      expires_at?: number | null;
      /** @description Why the guard against untrusted content asks, a sentence each. They end the `message` too. */
      untrusted?: string[];
      /**
       * Format: int64
       * @description When, in milliseconds since 1970. Null for one from the first release.
       */
      asked_at: number | null;
      /** @description False if it was denied, or has expired. */
      approved: boolean;
      /** @description Why. */
      reason: string | null;
      /**
       * @description Who decided. Null if it expired, and for a decision from the first release.
       * @default null
       */
      by: string | null;
      /**
       * Format: int64
       * @description When, in milliseconds since 1970. Null for a decision from the first release.
       * @default null
       */
      at: number | null;
      /** @description The back end that acted for them, or `store` for the command and the library. */
      via?: string | null;
      /** @description Nobody decided in time. */
      expired?: boolean;
      /** @description The arguments that the requester put in place of the call's. */
      new_arguments?: unknown;
    };
    ApprovalPage: {
      approvals: components["schemas"]["ListedApproval"][];
      /** @description Null on the last page. */
      next: string | null;
    };
    /** @description An approval, as listings show it. It tells nothing else of its thread. */
    ListedApproval: {
      /** @description The run that asked. */
      run: string;
      /** @description Whose run it is. */
      user: string;
      /** @description Unique in its run. */
      id: string;
      /** @description `input`, `tool-call`, `tool-result` or `answer`. */
      stage: string;
      /** @description The question. */
      message: string;
      /** @description The specialist that needs it. */
      agent?: string | null;
      /** @description The id of the call, at the stages of one. */
      call?: string | null;
      /** @description The tool, at the stages of a call. */
      tool?: string | null;
      /** @description The exact arguments, at the stages of a call. */
      arguments?: unknown;
      /** @description Someone other than the requester must decide it, with a role from each of these lists. */
      approvers?: string[][];
      /**
       * Format: int64
       * @description When it is denied if nobody has decided, in milliseconds since 1970.
       */
      expires_at?: number | null;
      /** @description Why the guard against untrusted content asks, a sentence each. They end the `message` too. */
      untrusted?: string[];
      /**
       * Format: int64
       * @description When, in milliseconds since 1970. Null for one from the first release.
       */
      asked_at: number | null;
    };
    AfterDecision: components["schemas"]["Outcome"] | components["schemas"]["Decided"];
    /** @description All that an approver is told of another user's run. */
    Decided: {
      run: string;
      id: string;
      approved: boolean;
    };
    ThreadPage: {
      threads: components["schemas"]["ListedThread"][];
      /** @description Null on the last page. */
      next: string | null;
    };
    ListedThread: {
      thread: string;
      /** @description The one that it was given, or else the start of its first request that was not blocked. */
      title: string;
      /** @description That of its newest run. */
      status: components["schemas"]["Status"];
      run: string;
      /**
       * Format: int64
       * @description When that run began, in milliseconds since 1970.
       */
      updated_at: number;
    };
    Thread: {
      thread: string;
      title: string;
      runs: components["schemas"]["RunSummary"][];
      messages: components["schemas"]["Message"][];
      variables: {
        [key: string]: components["schemas"]["Variable"];
      };
      /** @description By plugin, then by key. */
      state: {
        [key: string]: {
          [key: string]: unknown;
        };
      };
    };
    Message: {
      role: components["schemas"]["Role"];
      content: unknown;
      run: string;
    };
    /** @enum {string} */
    Role: "user" | "assistant";
    /** @description One of a thread's variables. */
    Variable: {
      description: string;
      value: unknown;
      /** @description Where `value` is only a preview, this fetches it whole. */
      ref?: string | null;
    };
    Memory: {
      /** @description The oldest first. */
      facts: components["schemas"]["Fact"][];
    };
    /** @description Something that is remembered of a user. */
    Fact: {
      /** @description This forgets it. */
      id: string;
      /** @description In the model's words. */
      fact: string;
      /**
       * Format: int64
       * @description When it was remembered, in milliseconds since 1970.
       */
      created_at: number;
      /** @description The agent had read something untrusted when it wrote this. */
      untrusted?: boolean;
    };
    Reminders: {
      /** @description The soonest first. */
      reminders: components["schemas"]["Reminder"][];
    };
    /** @description A run that will start later, in the thread where it was asked for. */
    Reminder: {
      /** @description This cancels it. */
      id: string;
      /** @description Whose it is. */
      user: string;
      /** @description The thread that it will run in. */
      thread: string;
      /** @description The run that set it. */
      run: string;
      /**
       * Format: int64
       * @description When it is due, in milliseconds since 1970.
       */
      at: number;
      /** @description The request that it will make, in the model's words. */
      prompt: string;
      /** @description The agent had read something untrusted when it wrote this. */
      untrusted?: boolean;
    };
    Schedules: {
      /** @description By name. */
      schedules: components["schemas"]["ScheduleWithRun"][];
    };
    /** @description A schedule, as listings show it. */
    ScheduleWithRun: {
      /** @description The name of its table in `agent.toml`. */
      name: string;
      /** @description Its cron expression, or an interval such as `every 5m`. */
      when: string;
      /** @description The zone that its times are in. */
      timezone: string;
      /** @description The request that it makes. */
      prompt: string;
      /** @description Whom its runs belong to. */
      user: string;
      /** @description The next five times that it is due, in RFC 3339. */
      next: string[];
      /** @description Null if it has no run. */
      last_run: components["schemas"]["RunSummary"] | null;
    };
    Outbox: {
      /** @description The oldest 500. `terret notifications` lists them all. */
      notifications: components["schemas"]["Notification"][];
    };
    /** @description A notification that has not been delivered. */
    Notification: {
      /** @description Its receiver gets this as `webhook-id`, the same on every attempt. */
      id: string;
      /** @description The name of its `[notify.NAME]` table. */
      target: string;
      /** @description The run that it tells of. */
      run: string;
      /**
       * Format: int64
       * @description When it was queued, in milliseconds since 1970.
       */
      queued_at: number;
      /**
       * Format: int64
       * @description How often it has been tried.
       */
      attempts: number;
      /**
       * Format: int64
       * @description When it is tried next, in milliseconds since 1970. Null once it has failed for good.
       */
      next_attempt_at: number | null;
      /** @description Why the last attempt failed. */
      error: string | null;
    };
    SignInWays: {
      /** @description Through the app's OpenID Connect provider. */
      provider: boolean;
      /** @description With one of TERRET_TOKENS. */
      token: boolean;
    };
    /** @description A sign-in that has begun. */
    SignInAttempt: {
      /** @description Where to send the browser. */
      url: string;
      /** @description The browser must come back with this. */
      state: string;
      verifier: string;
      nonce: string;
    };
    SignedIn: {
      /** @description To send as `Authorization: Bearer …`. */
      token: string;
    };
    Health: {
      status: string;
    };
    ErrorBody: {
      error: components["schemas"]["ErrorDetail"];
    };
    ErrorDetail: {
      /** @description Stable, and in snake_case. */
      code: string;
      message: string;
    };
    NewRun: {
      /**
       * @description What the agent is to do, or the answer to the one question that the thread waits for. It
       *     may be empty only if there are attachments.
       */
      input: string;
      /** @description The thread to continue or to begin. By default, a new one. */
      thread?: string | null;
      mode?: components["schemas"]["Mode"] | null;
      /**
       * @description Values for scripts, by name. The model sees a preview of a large one.
       * @default {}
       */
      variables?: {
        [key: string]: unknown;
      };
      /** @description Files, of 20 MiB in all. */
      attachments?: components["schemas"]["Attachment"][];
      /**
       * @description For this run's tools and policies. The model never sees it.
       * @default {}
       */
      metadata?: {
        [key: string]: unknown;
      };
      /** @description A JSON Schema that the answer must fit, in place of the app's. */
      output_schema?: unknown;
      /** @description False responds as soon as this is stored. The default is true. */
      wait?: boolean | null;
    };
    /** @description How many extra model calls a run spends on getting things right. */
    Mode: "fast" | "balanced" | "accurate";
    /**
     * @description An image goes to the model, and a document becomes a variable that is named after the
     *     file.
     */
    Attachment: {
      /** @description Such as `report.pdf`. */
      name: string;
      /** @description Its content, in base64. */
      data: string;
      /**
       * @description It is needed only where neither the content nor the name tells, as for a CSV file with no
       *     extension.
       */
      media_type?: string | null;
    };
    Verdict: {
      approve: boolean;
      reason?: string | null;
      /** @description The requester's own, in place of the call's. They pass its policies again. */
      arguments?: {
        [key: string]: unknown;
      } | null;
      /** @description False responds as soon as this is stored. The default is true. */
      wait?: boolean | null;
    };
    Answer: {
      /** @description Any text, whether or not it is among the question's choices. */
      answer: string;
      /** @description False responds as soon as this is stored. The default is true. */
      wait?: boolean | null;
    };
    Resumption: {
      /** @description False responds as soon as this is stored. The default is true. */
      wait?: boolean | null;
    };
    Renaming: {
      /** @description An empty one gives it its first request's again. */
      title: string;
    };
    SignInStart: {
      /** @description The page's own address. */
      redirect_uri: string;
    };
    /** @description What the browser came back with, and the secrets of its attempt. */
    SignInReturn: {
      code: string;
      redirect_uri: string;
      verifier: string;
      nonce: string;
    };
    /** @description The first event of a run. */
    RunStartedEvent: {
      /** @constant */
      type: "run_started";
      run: string;
      thread: string;
      /** @description Empty where a policy may change it. A `Request` then follows. */
      input: string;
      /** @description Whose run it is. */
      user: string;
      /** @description The back end that asked for them. */
      via?: string | null;
      /** @description The schedule, webhook or reminder that started it. */
      trigger?: components["schemas"]["Trigger"] | null;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description The request, as its policies have left it. */
    RequestEvent: {
      /** @constant */
      type: "request";
      text: string;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description A run that had stopped goes on. */
    RunResumedEvent: {
      /** @constant */
      type: "run_resumed";
      run: string;
      thread: string;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description Live: more of the model's text. */
    TextDeltaEvent: {
      /** @constant */
      type: "text_delta";
      text: string;
      /** @description The text is the model's reasoning, and no part of its reply. */
      reasoning?: boolean;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description A request to the model failed and is sent again. Discard the deltas since the last event. */
    RetryEvent: {
      /** @constant */
      type: "retry";
      reason: string;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description What the model said beside its calls. */
    TextEvent: {
      /** @constant */
      type: "text";
      text: string;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description A call reached the gate. */
    ToolCallEvent: {
      /** @constant */
      type: "tool_call";
      id: string;
      tool: string;
      arguments: unknown;
      /** @description The script or the delegation that made the call. */
      parent?: string | null;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description A call ended. */
    ToolResultEvent: {
      /** @constant */
      type: "tool_result";
      id: string;
      tool: string;
      result: components["schemas"]["Envelope"];
      /** @description Where the data is only a preview, this fetches it whole. */
      ref?: string | null;
      /** @description The name under which scripts find the data. */
      variable?: string | null;
      /** Format: double */
      duration_ms: number;
      /** @description The end of what the tool printed. */
      output?: string;
      /** @description The images and other files that it returned. */
      files?: components["schemas"]["StoredFile"][];
      /**
       * @description It was cut short after it had begun to act, so it may have taken effect although it
       *     failed.
       */
      may_have_happened?: boolean;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description A file came with the request, or with an answer. */
    AttachmentEvent: {
      /** @constant */
      type: "attachment";
      name: string;
      media_type: string;
      /** Format: uint64 */
      bytes: number;
      /** @description This fetches an image. */
      ref?: string | null;
      /** @description The name under which scripts find what a document says. */
      variable?: string | null;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description The plan, whole, each time that it changes. */
    PlanEvent: {
      /** @constant */
      type: "plan";
      steps: components["schemas"]["PlanStep"][];
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description A second look at the planner's work. */
    ReflectionEvent: {
      /** @constant */
      type: "reflection";
      /** @description `step`, `calls` or `answer`. */
      subject: string;
      /** @description The tools of the step or the calls that it is about, in order. */
      tools?: string[];
      /** @description `approved`, `objected`, `advised`, or `unavailable` where the model gave no reply. */
      verdict: string;
      text: string;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description A variable was set by a script or by the request. */
    VariableEvent: {
      /** @constant */
      type: "variable";
      name: string;
      description: string;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description A tool has changed these keys of its plugin's state. */
    StateEvent: {
      /** @constant */
      type: "state";
      plugin: string;
      keys: string[];
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description Older history was replaced with a summary. */
    CompactedEvent: {
      /** @constant */
      type: "compacted";
      /** Format: uint */
      messages: number;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description A policy's decision. */
    PolicyEvent: {
      /** @constant */
      type: "policy";
      policy: string;
      policy_type: string;
      stage: string;
      decision: string;
      trigger: string;
      /** Format: double */
      score: number | null;
      reason?: string | null;
      /** @description The call that it is about. */
      call?: string | null;
      /** @description That call's tool. The call itself may not have been shown yet. */
      tool?: string | null;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description A person must decide. */
    ApprovalRequestedEvent: {
      /** @constant */
      type: "approval_requested";
      /** @description Unique in its run. */
      id: string;
      /** @description `input`, `tool-call`, `tool-result` or `answer`. */
      stage: string;
      /** @description The question. */
      message: string;
      /** @description The specialist that needs it. */
      agent?: string | null;
      /** @description The id of the call, at the stages of one. */
      call?: string | null;
      /** @description The tool, at the stages of a call. */
      tool?: string | null;
      /** @description The exact arguments, at the stages of a call. */
      arguments?: unknown;
      /** @description Someone other than the requester must decide it, with a role from each of these lists. */
      approvers?: string[][];
      /**
       * Format: int64
       * @description When it is denied if nobody has decided, in milliseconds since 1970.
       */
      expires_at?: number | null;
      /** @description Why the guard against untrusted content asks, a sentence each. They end the `message` too. */
      untrusted?: string[];
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description A person has, or its time has run out. */
    ApprovalDecidedEvent: {
      /** @constant */
      type: "approval_decided";
      id: string;
      approved: boolean;
      reason: string | null;
      /** @description Who decided. Null if it expired, and for a decision from the first release. */
      by: string | null;
      /**
       * Format: int64
       * @description When, in milliseconds since 1970. Null for a decision from the first release.
       */
      at: number | null;
      /** @description The back end that acted for them, or `store` for the command and the library. */
      via?: string | null;
      /** @description Nobody decided in time. */
      expired?: boolean;
      /** @description The arguments that the requester put in place of the call's. */
      new_arguments?: unknown;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description The agent has a question for its user. */
    QuestionAskedEvent: {
      /** @constant */
      type: "question_asked";
      /** @description Unique in its run. */
      id: string;
      /** @description The question. */
      message: string;
      /** @description Answers to offer. Any other will do too. */
      choices?: string[];
      /** @description The specialist that asks. */
      agent?: string | null;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /**
     * @description The user has replied. Their words are in the call's result, once policies have passed
     *     them.
     */
    QuestionAnsweredEvent: {
      /** @constant */
      type: "question_answered";
      id: string;
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
    /** @description The last event of a run, or of its part before a pause. */
    RunFinishedEvent: {
      /** @constant */
      type: "run_finished";
      /** @description The run's id. */
      run: string;
      /** @description Its thread's id. */
      thread: string;
      /** @description Where it stands. */
      status: components["schemas"]["Status"];
      /** @description Text, or the value given to `final_answer`. Null where there is none. */
      answer: unknown;
      /** @description Why it failed. */
      error?: string | null;
      /** @description The approvals that it waits for. */
      approvals: components["schemas"]["Approval"][];
      /** @description The questions that it waits for an answer to. */
      questions: components["schemas"]["Question"][];
      /** @description The images and other files that its tools have returned. */
      files: components["schemas"]["StoredFile"][];
      /** @description The passages that its answer cites. A search in its thread has returned each. */
      citations: components["schemas"]["Passage"][];
      /** @description What it cost. */
      usage: components["schemas"]["Usage"];
      /** @description The models that replied, in the order of their first replies. */
      models: string[];
      /**
       * Format: uint64
       * @description Counts a run's stored events, from 1. Live events, which are not stored, have none.
       */
      seq?: number | null;
      /** @description The specialist that it happened in. An approval or a question names its own. */
      agent?: string | null;
      /** @description The id of the call that gave that specialist its task. */
      within?: string | null;
    };
  };
  responses: never;
  parameters: never;
  requestBodies: never;
  headers: never;
  pathItems: never;
}
export type App = components["schemas"]["App"];
export type AboutPlugin = components["schemas"]["AboutPlugin"];
export type AboutPolicy = components["schemas"]["AboutPolicy"];
export type Described = components["schemas"]["Described"];
export type AboutTool = components["schemas"]["AboutTool"];
export type Outcome = components["schemas"]["Outcome"];
export type Status = components["schemas"]["Status"];
export type Approval = components["schemas"]["Approval"];
export type Question = components["schemas"]["Question"];
export type StoredFile = components["schemas"]["StoredFile"];
export type Passage = components["schemas"]["Passage"];
export type Usage = components["schemas"]["Usage"];
export type Event = components["schemas"]["Event"];
export type Trigger = components["schemas"]["Trigger"];
export type TriggerKind = components["schemas"]["TriggerKind"];
export type Envelope = components["schemas"]["Envelope"];
export type PlanStep = components["schemas"]["PlanStep"];
export type Ending = components["schemas"]["Ending"];
export type Running = components["schemas"]["Running"];
export type RunPage = components["schemas"]["RunPage"];
export type RunSummary = components["schemas"]["RunSummary"];
export type Standing = components["schemas"]["Standing"];
export type RequestPage = components["schemas"]["RequestPage"];
export type Decisions = components["schemas"]["Decisions"];
export type DecidedApproval = components["schemas"]["DecidedApproval"];
export type ApprovalPage = components["schemas"]["ApprovalPage"];
export type ListedApproval = components["schemas"]["ListedApproval"];
export type AfterDecision = components["schemas"]["AfterDecision"];
export type Decided = components["schemas"]["Decided"];
export type ThreadPage = components["schemas"]["ThreadPage"];
export type ListedThread = components["schemas"]["ListedThread"];
export type Thread = components["schemas"]["Thread"];
export type Message = components["schemas"]["Message"];
export type Role = components["schemas"]["Role"];
export type Variable = components["schemas"]["Variable"];
export type Memory = components["schemas"]["Memory"];
export type Fact = components["schemas"]["Fact"];
export type Reminders = components["schemas"]["Reminders"];
export type Reminder = components["schemas"]["Reminder"];
export type Schedules = components["schemas"]["Schedules"];
export type ScheduleWithRun = components["schemas"]["ScheduleWithRun"];
export type Outbox = components["schemas"]["Outbox"];
export type Notification = components["schemas"]["Notification"];
export type SignInWays = components["schemas"]["SignInWays"];
export type SignInAttempt = components["schemas"]["SignInAttempt"];
export type SignedIn = components["schemas"]["SignedIn"];
export type Health = components["schemas"]["Health"];
export type ErrorBody = components["schemas"]["ErrorBody"];
export type ErrorDetail = components["schemas"]["ErrorDetail"];
export type NewRun = components["schemas"]["NewRun"];
export type Mode = components["schemas"]["Mode"];
export type Attachment = components["schemas"]["Attachment"];
export type Verdict = components["schemas"]["Verdict"];
export type Answer = components["schemas"]["Answer"];
export type Resumption = components["schemas"]["Resumption"];
export type Renaming = components["schemas"]["Renaming"];
export type SignInStart = components["schemas"]["SignInStart"];
export type SignInReturn = components["schemas"]["SignInReturn"];
export type RunStartedEvent = components["schemas"]["RunStartedEvent"];
export type RequestEvent = components["schemas"]["RequestEvent"];
export type RunResumedEvent = components["schemas"]["RunResumedEvent"];
export type TextDeltaEvent = components["schemas"]["TextDeltaEvent"];
export type RetryEvent = components["schemas"]["RetryEvent"];
export type TextEvent = components["schemas"]["TextEvent"];
export type ToolCallEvent = components["schemas"]["ToolCallEvent"];
export type ToolResultEvent = components["schemas"]["ToolResultEvent"];
export type AttachmentEvent = components["schemas"]["AttachmentEvent"];
export type PlanEvent = components["schemas"]["PlanEvent"];
export type ReflectionEvent = components["schemas"]["ReflectionEvent"];
export type VariableEvent = components["schemas"]["VariableEvent"];
export type StateEvent = components["schemas"]["StateEvent"];
export type CompactedEvent = components["schemas"]["CompactedEvent"];
export type PolicyEvent = components["schemas"]["PolicyEvent"];
export type ApprovalRequestedEvent = components["schemas"]["ApprovalRequestedEvent"];
export type ApprovalDecidedEvent = components["schemas"]["ApprovalDecidedEvent"];
export type QuestionAskedEvent = components["schemas"]["QuestionAskedEvent"];
export type QuestionAnsweredEvent = components["schemas"]["QuestionAnsweredEvent"];
export type RunFinishedEvent = components["schemas"]["RunFinishedEvent"];
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
