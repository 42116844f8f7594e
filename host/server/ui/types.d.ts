// The objects of the HTTP API, and the shapes that the page's parts share.

import type * as api from "../../../clients/typescript/types.js";

export type * from "../../../clients/typescript/types.js";

export type RunEvent = api.Event;

export interface Tool extends api.AboutTool {
  input_schema: { properties?: Record<string, { type?: unknown; description?: string }>; required?: string[] };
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

export interface App extends Omit<api.App, "tools" | "plugins"> {
  tools: Tool[];
  plugins: { name: string; grants: Grants }[];
}

export type Ruling = Pick<api.ApprovalDecidedEvent, "approved" | "reason" | "by" | "at" | "expired" | "new_arguments">;

/** What an address shows in the middle of the page. */
export interface View {
  element: HTMLElement;
  title: string;
  /** Fills `element` the first time, and brings it up to date after that. */
  refresh(): Promise<void>;
}

/** How far a reader had scrolled. */
export interface Place {
  /** The run at the top of the window, in a view that has runs. */
  run?: string;
  /** Whether that run's activity was open. */
  isOpen?: boolean;
  /** In pixels, from the top of that run or else of the view. */
  offset: number;
}
