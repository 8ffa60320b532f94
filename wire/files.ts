import type { ColumnJson, ResultJson } from "./values.ts";

export const FILE_KINDS = ["transformation", "job", "dashboard", "settings"] as const;
export type FileKind = typeof FILE_KINDS[number];

/** Every path here is relative to the project, with "/" between its parts. */
export interface FileProblemJson {
  path: string;
  line: number;
  column: number;
  message: string;
}

export interface FileSummaryJson {
  path: string;
  /** Absent when the file is too broken to tell. */
  kind?: FileKind;
  name?: string;
  services: string[];
  problems: FileProblemJson[];
}

/** The body of `GET /api/files`. */
export interface FilesResponse {
  files: FileSummaryJson[];
}

/** The body of `GET /api/file`. In `text`, a word such as `HIDDEN_SECRET_1` stands for each secret. */
export interface FileJson {
  text: string;
  revision: string;
}

/** A file's text, saved or not. */
export interface Draft {
  path: string;
  text: string;
}

/** The body of `PUT /api/file`. */
export interface SaveFileRequest extends Draft {
  /** That which the edit began from, or null for a new file. */
  revision: string | null;
}

export interface SaveFileResponse extends FileJson {
  /** What only the file's sources showed, and what the change has broken in other files. */
  problems: FileProblemJson[];
}

/** A step, or a job's entry. */
export interface NodeJson {
  name: string;
  type: string;
  line: number;
  /** The child that it runs. */
  file?: string;
  /** Where the author of a Kettle file put it. */
  at?: { x: number; y: number };
  /** It keeps its Kettle file from opening. */
  isRefused?: boolean;
}

export interface HopJson {
  from: string;
  to: string;
  /** A step's port, or the condition of a job's hop. */
  label?: string;
}

export interface OutlineJson {
  kind: "transformation" | "job";
  name: string;
  nodes: NodeJson[];
  hops: HopJson[];
  /** The files that run this one. */
  parents: string[];
  services: { name: string; step: string; streaming: boolean }[];
}

/** The answer to `POST /api/file/check` and `GET /api/file/kettle`. */
export interface CheckFileResponse {
  /** The file's own, and those that it would cause in others. */
  problems: FileProblemJson[];
  outline?: OutlineJson;
}

/** The body of `POST /api/file/step` and `POST /api/file/preview`. */
export interface StepRequest {
  path: string;
  /** Without one, the file as it is saved. A Kettle file takes none. */
  text?: string;
  step: string;
}

export interface StepJson {
  columns: ColumnJson[];
  streaming: boolean;
  /** The steps before it that take a pushed-down condition, with the columns that come from each unchanged. */
  sources: { step: string; mapping: { column: string; source: string }[] }[];
}

export interface PreviewResponse extends ResultJson {
  /** The step has more rows than these, or never ends. */
  more: boolean;
  /** What the run warned of. */
  notes: string[];
}
