// Keeps the editor's buffers and the agent's writes from losing each other.
//
// A buffer is saved just before its file is written, so VS Code reloads it, as one step for undo.
// A key pressed between the two would stop that reload and lead to a conflict at the next save. So
// a buffer that has missed a write is given it as an edit. And as the watcher misses what happens
// while it starts, a file whose buffer is not reloaded is stirred until it is.
import { chmod, readFile, stat, utimes } from "node:fs/promises";

import * as vscode from "vscode";

import { isWithin, realPathOf } from "../core/paths";
import { Turns } from "../core/turns";

export type Merged =
  | { status: "current" | "conflict" }
  | { status: "merged"; edits: { start: number; end: number; text: string }[] };
type Merge = (texts: { path: string; base: string; buffer: string }) => Promise<Merged>;

const STIR_MS = 1000;
const MOST_STIRS = 60;

/** The file, as its buffer last knew it. */
interface Known {
  readonly base: string;
  readonly modified: Date;
  stirs?: number;
  stirring?: NodeJS.Timeout;
}

const timeOf = async (document: vscode.TextDocument): Promise<Date> =>
  (await stat(document.fileName)).mtime;

async function documentsWhere(fits: (file: string) => boolean): Promise<vscode.TextDocument[]> {
  const open = vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === "file");
  const files = await Promise.all(open.map(({ fileName }) => realPathOf(fileName)));
  return open.filter((_, index) => fits(files[index] ?? ""));
}

/** VS Code's own answer is also false if a key was pressed meanwhile. */
async function save(document: vscode.TextDocument): Promise<boolean> {
  const saved: vscode.TextDocument[] = [];
  const listener = vscode.workspace.onDidSaveTextDocument((one) => saved.push(one));
  try {
    return !document.isDirty || (await document.save()) || saved.includes(document);
  } finally {
    listener.dispose();
  }
}

export class Buffers implements vscode.Disposable {
  private readonly known = new Map<vscode.TextDocument, Known>();
  private phase: "idle" | "editing" | "commanding" = "idle";
  private readonly turns = new Turns();
  private readonly listeners = [
    vscode.workspace.onDidChangeTextDocument(({ document }) => this.check(document)),
    vscode.workspace.onDidCloseTextDocument((document) => this.known.delete(document)),
    vscode.workspace.onDidSaveTextDocument((document) => {
      if (this.known.has(document)) this.inTurn(() => this.note(document));
    }),
  ];

  constructor(
    private readonly merge: Merge,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  async read(path: string): Promise<string | undefined> {
    const documents = await documentsWhere((file) => file === path);
    return documents.find(({ isDirty }) => isDirty)?.getText();
  }

  async beforeWrite(paths: string[]): Promise<{ problem?: string }> {
    this.phase = "editing";
    await this.turns.untilIdle();
    for (const document of await documentsWhere((file) => paths.includes(file))) {
      if (!(await save(document))) {
        const name = vscode.workspace.asRelativePath(document.uri);
        return { problem: `${name} has unsaved changes, which the user has to save or revert` };
      }
      this.inTurn(() => this.note(document));
    }
    await this.turns.untilIdle();
    return {};
  }

  async beforeCommand(root: string): Promise<object> {
    await this.turns.untilIdle();
    this.phase = "commanding";
    const saves = vscode.workspace.getConfiguration("caret.agent").get("saveBeforeCommands");
    for (const document of await documentsWhere((file) => isWithin(file, root))) {
      if (saves && !(await save(document))) continue;
      this.inTurn(() => this.note(document));
    }
    await this.turns.untilIdle();
    return {};
  }

  /** A call has ended, or with "idle" all work has. */
  afterWrites(phase: "idle" | "editing"): void {
    this.phase = phase;
    for (const document of this.known.keys()) this.check(document);
  }

  dispose(): void {
    vscode.Disposable.from(...this.listeners).dispose();
    this.known.clear();
  }

  private inTurn(work: () => Promise<void>): void {
    this.turns.take(work).catch((error: unknown) => this.log.debug(String(error)));
  }

  private async note(document: vscode.TextDocument): Promise<void> {
    const base = document.isDirty ? await readFile(document.fileName, "utf8") : document.getText();
    this.known.set(document, { base, modified: await timeOf(document) });
  }

  private check(document: vscode.TextDocument): void {
    if (!this.known.has(document)) return;
    const [buffer, version] = [document.getText(), document.version];
    this.inTurn(() => this.catchUp(document, buffer, version));
  }

  /** Setting the mode that a file has changes nothing, but the watcher hears of it. */
  private stirLater(document: vscode.TextDocument, known: Known): void {
    clearTimeout(known.stirring);
    known.stirring = setTimeout(() => {
      known.stirs = (known.stirs ?? 0) + 1;
      if (this.known.get(document) !== known || known.stirs > MOST_STIRS) return;
      this.inTurn(async () => chmod(document.fileName, (await stat(document.fileName)).mode));
      this.check(document);
    }, STIR_MS);
  }

  private async catchUp(
    document: vscode.TextDocument,
    buffer: string,
    version: number,
  ): Promise<void> {
    const known = this.known.get(document);
    if (!known) return;
    const modified = await timeOf(document);
    if (modified.getTime() === known.modified.getTime()) {
      if (this.phase === "idle") this.known.delete(document);
      return;
    }
    const merged = await this.merge({ path: document.fileName, base: known.base, buffer });
    if (merged.status === "current") {
      this.known.set(document, { base: buffer, modified });
      return;
    }
    if (this.phase !== "commanding" && !document.isDirty) this.stirLater(document, known);
    // A command may be halfway through the file. In the other cases an event is still to come.
    if (this.phase === "commanding" || !document.isDirty || document.version !== version) return;
    if (merged.status === "merged" && merged.edits.length > 0) {
      const edit = new vscode.WorkspaceEdit();
      for (const { start, end, text } of merged.edits) {
        edit.replace(document.uri, new vscode.Range(start, 0, end, 0), text);
      }
      if (!(await vscode.workspace.applyEdit(edit))) return;
      // VS Code refuses to save over a file that is newer than the one it read.
      await utimes(document.fileName, new Date(), known.modified);
    }
    this.known.delete(document);
  }
}
