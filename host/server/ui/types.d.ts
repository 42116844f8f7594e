// The objects of the HTTP API, as far as the page reads them.

export type Status = "running" | "interrupted" | "waiting" | "answered" | "blocked" | "failed" | "cancelled";

export interface App {
  name: string;
  description?: string | null;
  examples: string[];
  mode: string;
  user?: string | null;
  tools: Tool[];
  plugins: { name: string; grants: Grants }[];
  policies: { name: string; type: string; tools?: string[] | null }[];
  agents: Described[];
  skills: Described[];
  problems: string[];
}

export interface Described {
  name: string;
  description: string;
}

export interface Tool extends Described {
  input_schema: { properties?: Record<string, { type?: unknown; description?: string }>; required?: string[] };
  annotations?: Record<string, unknown> | null;
  source: string;
}

export interface Grants {
  http: string[];
  read: string[];
  write: string[];
  env: string[];
  secrets: Record<string, string[]>;
  state: string;
  timeout: string | number;
  memory: string | number;
}

export interface ThreadList {
  threads: { thread: string; title: string; status: Status; run: string; updated_at: number }[];
  next: string | null;
}

export interface Run {
  run: string;
  status: Status;
  input: string;
}

export interface Thread {
  thread: string;
  runs: Run[];
  variables: Record<string, { description: string; value: unknown; ref?: string }>;
  state: Record<string, Record<string, unknown>>;
}

export interface Approval {
  id: string;
  stage: string;
  message: string;
  tool?: string;
  arguments?: unknown;
  agent?: string;
  approvers?: string[][];
  expires_at?: number;
}

export interface ListedApproval extends Approval {
  run: string;
}

export interface Outcome {
  status: Status;
  answer: unknown;
  error?: string;
  approvals: Approval[];
  usage: { steps: number; tool_calls: number; input_tokens: number; output_tokens: number; duration_ms: number };
}

export interface ToolCall {
  id: string;
  tool: string;
  arguments: unknown;
  parent?: string;
}

export interface ToolResult {
  id: string;
  result: { ok: true; data: unknown } | { ok: false; code: string; error: string };
  ref?: string;
  variable?: string;
  duration_ms: number;
  output?: string;
}

export interface PolicyDecision {
  policy: string;
  decision: string;
  trigger: string;
  score: number | null;
  reason?: string;
  call?: string;
}

export interface PlanStep {
  text: string;
  done: boolean;
}

/** `within` is the id of the delegation that an event came from inside. */
export type RunEvent = { seq?: number; agent?: string; within?: string } & (
  | { type: "run_started"; input: string }
  | { type: "request" | "text"; text: string }
  | { type: "run_resumed" | "state" }
  | { type: "text_delta"; text: string; reasoning?: boolean }
  | { type: "retry"; reason: string }
  | { type: "plan"; steps: PlanStep[] }
  | { type: "reflection"; subject: string; verdict: string; text: string }
  | { type: "compacted"; messages: number }
  | { type: "approval_decided"; id: string; approved: boolean; reason: string | null; by: string | null }
  | ({ type: "variable" } & Described)
  | ({ type: "tool_call" } & ToolCall)
  | ({ type: "tool_result" } & ToolResult)
  | ({ type: "policy" } & PolicyDecision)
  | ({ type: "approval_requested" } & Approval)
  | ({ type: "run_finished" } & Outcome)
);
