// What lessons need from the browser: the address bar, and files in and out.

export function fragment(): string {
  try {
    return decodeURI(location.hash.slice(1));
  } catch {
    return '';
  }
}

export function setFragment(text: string) {
  history.replaceState(null, '', `#${encodeURI(text)}`);
}

export function onFragment(follow: () => void) {
  addEventListener('hashchange', follow);
}

/** The worker refuses a lesson of more than 1 MiB, so there is no need to read all of a larger file. */
const MOST_BYTES = 2 << 20;

/** Passes on each file that is dropped on the page, or chosen in an input marked `data-lesson-file`. */
export function onLessonFile(open: (name: string, text: string) => void) {
  const read = (file: File | undefined) => {
    void file?.slice(0, MOST_BYTES).text().catch(() => '').then((text) => open(file.name, text));
  };
  const carriesFile = (event: DragEvent) => event.dataTransfer?.types.includes('Files');
  addEventListener('dragover', (event) => carriesFile(event) && event.preventDefault());
  addEventListener('drop', (event) => {
    // The editor takes a file that is dropped on it as text.
    if (!carriesFile(event) || event.defaultPrevented) return;
    event.preventDefault();
    read(event.dataTransfer?.files[0]);
  });
  addEventListener('change', ({ target }) => {
    if (!(target instanceof HTMLInputElement && 'lessonFile' in target.dataset)) return;
    read(target.files?.[0]);
    target.value = '';
  });
}

/** A new step starts at its top, and an outcome comes into view as far as it fits. */
export function showLessonPlace(scroller: Element) {
  const outcome = scroller.querySelector('.outcome');
  if (!outcome) return scroller.scrollTo({ top: 0 });
  const room = scroller.getBoundingClientRect();
  const top = Math.min(outcome.getBoundingClientRect().top - room.top - 16, scroller.scrollHeight);
  const still = matchMedia('(prefers-reduced-motion: reduce)').matches;
  scroller.scrollBy({ top, behavior: still ? 'instant' : 'smooth' });
}
