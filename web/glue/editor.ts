// CodeMirror, behind the few calls that the page needs.
import { acceptCompletion, autocompletion, closeCompletion, moveCompletionSelection } from '@codemirror/autocomplete';
import { history, historyKeymap, standardKeymap, toggleComment } from '@codemirror/commands';
import { syntaxHighlighting } from '@codemirror/language';
import { type Diagnostic, setDiagnostics } from '@codemirror/lint';
import { drawSelection, EditorView, keymap } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';
import { clickhouse, complete, type Vocabulary } from './language';

export { highlight } from './language';

function acceptBestCompletion(view: EditorView): boolean {
  return acceptCompletion(view) || (moveCompletionSelection(true)(view) && acceptCompletion(view));
}

const sql = (vocabulary: Vocabulary) => [
  clickhouse,
  syntaxHighlighting(classHighlighter),
  // With nothing selected, Enter still starts a new line.
  autocompletion({ selectOnOpen: false, icons: false, maxRenderedOptions: 30, override: [(context) => complete(context, vocabulary)] }),
  EditorView.lineWrapping,
];

export class Editor {
  private readonly view: EditorView;

  /** Without a vocabulary the text is not SQL, and is neither coloured, completed nor wrapped. */
  constructor(parent: Element, label: string, onRun: () => void, onEdit: (text: string) => void, vocabulary?: Vocabulary) {
    const run = (view: EditorView) => {
      closeCompletion(view);
      onRun();
      return true;
    };
    this.view = new EditorView({
      parent,
      extensions: [
        keymap.of([
          { key: 'Mod-Enter', run },
          { key: 'Mod-/', run: toggleComment },
          { key: 'Tab', run: acceptBestCompletion },
          ...standardKeymap,
          ...historyKeymap,
        ]),
        vocabulary ? sql(vocabulary) : [],
        history(),
        drawSelection(),
        EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged) onEdit(this.text());
          // A phrase that arrives at once, as dictation gives it, is not a word being typed.
          update.changes.iterChanges((...[, , , , inserted]) => {
            if (/\s/.test(inserted.toString())) closeCompletion(update.view);
          });
        }),
      ],
    });
  }

  text(): string {
    return this.view.state.doc.toString();
  }

  setText(text: string) {
    if (text !== this.text()) this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: text } });
  }

  /** The selection, or everything. Spaces stand for what comes before, so that an error's place needs no shifting. */
  textToRun(): string {
    const { from, to, empty } = this.view.state.selection.main;
    return empty ? this.text() : ' '.repeat(from) + this.view.state.sliceDoc(from, to);
  }

  underline(start: number, end: number, message: string) {
    const to = Math.min(Math.max(end, start + 1), this.view.state.doc.length);
    this.diagnose([{ from: Math.max(0, Math.min(start, to - 1)), to, severity: 'error', message }]);
  }

  clearUnderline() {
    this.diagnose([]);
  }

  destroy() {
    this.view.destroy();
  }

  private diagnose(diagnostics: Diagnostic[]) {
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
  }
}
