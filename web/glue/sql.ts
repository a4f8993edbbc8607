// The way to `editor.js`. It is CodeMirror and most of the page's script, so it waits until there is something to draw.
import { assetUrl } from './assets';
import type * as EditorModule from './editor';
import type { Vocabulary } from './language';

const vocabulary: Vocabulary = { functions: [], tables: [] };
let loaded: typeof EditorModule;

/** Comes before any editor is opened, and before any text is coloured. */
export async function loadEditor() {
  loaded = (await import(assetUrl('editor.js', import.meta.url))) as typeof EditorModule;
}

export function openEditor(parent: Element, label: string, onRun: () => void, onEdit: (text: string) => void, isSql: boolean) {
  return new loaded.Editor(parent, label, onRun, onEdit, isSql ? vocabulary : undefined);
}

export function highlight(element: Element, sql: string) {
  loaded.highlight(element, sql);
}

export function setFunctionNames(names: string[]) {
  vocabulary.functions = names;
}

export function setTables(tables: Vocabulary['tables']) {
  vocabulary.tables = tables;
}
