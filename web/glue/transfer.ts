// Text on its way into the page from a file, and out of it to the clipboard or a file.

type OnText = (name: string, text: string) => void;
type OnRefusal = (message: string) => void;

const MOST_MEBIBYTES = 64;

async function read(file: File, onText: OnText, onRefusal: OnRefusal) {
  if (file.size > MOST_MEBIBYTES << 20) return onRefusal(`${file.name} is larger than the limit of ${MOST_MEBIBYTES} MiB.`);
  const decode = async () => new TextDecoder('utf-8', { fatal: true }).decode(await file.arrayBuffer());
  const text = await decode().catch(() => undefined);
  if (text === undefined) return onRefusal(`${file.name} is not UTF-8 text. Save it again with the encoding UTF-8.`);
  // An editor keeps only line feeds, and places in the text must agree with it.
  onText(file.name, text.replace(/\r\n?/g, '\n'));
}

/** Reads a file that is dropped on the element or chosen in an input within it, unless something inside has taken it. */
export function acceptFiles(element: HTMLElement, onText: OnText, onRefusal: OnRefusal) {
  const drag = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files') || event.defaultPrevented) return;
    event.preventDefault();
    element.toggleAttribute('data-dropping', event.type === 'dragover');
    const [file] = event.dataTransfer.files;
    if (file && event.type === 'drop') void read(file, onText, onRefusal);
  };
  // A field comes before the editor in it, which would insert the file unchecked. The page as a whole comes last.
  const capture = element !== document.body;
  for (const type of ['dragover', 'dragleave', 'drop'] as const) element.addEventListener(type, drag, { capture });
  element.addEventListener('change', ({ target }) => {
    if (!(target instanceof HTMLInputElement && target.files?.[0])) return;
    void read(target.files[0], onText, onRefusal);
    // Now no element further out finds it, and the same file can be chosen again.
    target.value = '';
  });
}

/** Says whether it worked. */
export async function copyText(text: string): Promise<boolean> {
  // A page that is served over plain HTTP, as on an intranet, has only the older way.
  if (isSecureContext) return navigator.clipboard.writeText(text).then(() => true, () => false);
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', fill);
  const copied = document.execCommand('copy');
  document.removeEventListener('copy', fill);
  return copied;
}

export function download(name: string, content: string | Blob) {
  const href = URL.createObjectURL(content instanceof Blob ? content : new Blob([content], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href));
}
