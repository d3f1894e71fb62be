// What the server sends, as docs/jobs-api.md describes it, and what a page of the dashboard is.

export type State = "queued" | "running" | "waiting" | "done" | "failed" | "cancelled";

export interface Me {
  user: string;
  admin: boolean;
  team: boolean;
  repo: string | null;
  models: { role: string; name: string; context: number | null }[];
  remotes: { name: string; forge: boolean; merge: boolean }[];
  repositories: string[];
}

export interface JobRow {
  id: string;
  number: number;
  state: State;
  title: string;
  user: string | null;
  repository: string | null;
  remote: string | null;
  branch: string | null;
  activity: string | null;
  created_ms: number;
  updated_ms: number;
  changes: { files: number; added: number; removed: number } | null;
  tests_passed: boolean | null;
  merged_into: string | null;
}

export interface Question {
  number: number;
  text: string;
  detail: string | null;
  can_last: boolean;
  may_approve: boolean;
}

export interface Job extends JobRow {
  task: string | null;
  model: string | null;
  review: number | null;
  base_branch: string | null;
  base_commit: string | null;
  commit: string | null;
  summary: string | null;
  reason: string | null;
  left_out: string[];
  tests: { command: string; passed: boolean; output: string } | null;
  question: Question | null;
  pull_request: string | null;
  usage: {
    turns: number;
    prompt_tokens: number;
    completion_tokens: number;
    dollars: number | null;
  } | null;
  can_merge: boolean;
  cancelling: boolean;
  trajectory: string | null;
}

export interface JobList {
  jobs: JobRow[];
  more: boolean;
  counts: Partial<Record<State, number>>;
}

export interface CallEvent {
  type: "call";
  time_ms: number;
  id: string;
  name: string;
  subject: string | null;
}

export interface ResultEvent {
  type: "result";
  time_ms: number;
  id: string;
  failed: boolean;
  text: string | null;
  diff?: string | null;
}

export type LogEvent =
  | CallEvent
  | ResultEvent
  | { type: "message" | "text" | "notice"; time_ms: number; text: string }
  | { type: "question"; time_ms: number; text: string; detail?: string | null }
  | { type: "answer"; time_ms: number; approved: boolean }
  | { type: "end"; time_ms: number; state: State; text?: string | null };

export interface Log {
  events: LogEvent[];
  next: number;
  more: boolean;
}

export interface Diff {
  diff: string | null;
  cut?: boolean | null;
}

export interface Sandboxes {
  concurrency: number;
  sandboxes: {
    job: string;
    title: string;
    user: string | null;
    state: State;
    activity: string | null;
    runner: "local" | "wrapped";
    started_ms: number;
    processes: number | null;
    memory_bytes: number | null;
  }[];
}

export type Measure =
  | "answers"
  | "latency_ms"
  | "slowest_ms"
  | "tokens_a_second"
  | "cache_hits"
  | "accepted_drafts"
  | "tab_shown"
  | "tab_accept_rate";

export type Measures = Record<Measure, number | null>;

export interface Usage {
  step_seconds: number;
  total: Measures;
  points: (Measures & { time_ms: number })[];
}

/** One page of the dashboard. It draws itself into `root`. */
export interface View {
  root: HTMLElement;
  intervalMs: number;
  /** Fetches what may have changed, and draws it. */
  poll(signal: AbortSignal): Promise<void>;
  /** Gets the keys that are pressed outside any field, and says whether it used one. */
  shortcut?(key: string): boolean;
}

export interface TrainingRun {
  id: string;
  command: string;
  state: string;
  step: number;
  summary: string;
  root: string;
  started_ms: number;
}

export interface Training {
  runs: TrainingRun[];
  shown: string | null;
  /** By measure: each point's step and value. */
  curves: Record<string, [number, number][]>;
}
