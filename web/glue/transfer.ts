// Text on its way into the page from a file, and out of it to the clipboard.

const MOST_MEBIBYTES = 64;

/** Reads any file that is dropped on the element, or chosen in a file input within it. */
export function acceptFiles(element: HTMLElement, onText: (text: string) => void, onRefusal: (message: string) => void) {
  const read = async (file: File) => {
    if (file.size > MOST_MEBIBYTES << 20) return onRefusal(`${file.name} is larger than the limit of ${MOST_MEBIBYTES} MiB.`);
    try {
      // An editor keeps only line feeds, and places in the text must agree with it.
      onText(new TextDecoder('utf-8', { fatal: true }).decode(await file.arrayBuffer()).replace(/\r\n?/g, '\n'));
    } catch {
      onRefusal(`${file.name} is not UTF-8 text. Save it as CSV in UTF-8, or copy its cells and paste them.`);
    }
  };
  const drag = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    event.stopPropagation();
    element.toggleAttribute('data-dropping', event.type === 'dragover');
    const [file] = event.dataTransfer.files;
    if (file && event.type === 'drop') void read(file);
  };
  for (const type of ['dragover', 'dragleave', 'drop'] as const) element.addEventListener(type, drag, { capture: true });
  element.addEventListener('change', ({ target }) => {
    if (target instanceof HTMLInputElement && target.files?.[0]) void read(target.files[0]).then(() => (target.value = ''));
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
