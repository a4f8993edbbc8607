// Bringing things into view.

export const wantsStillness = () => matchMedia('(prefers-reduced-motion: reduce)').matches;

export function scrollDown(scroller: Element, top: number) {
  scroller.scrollBy({ top, behavior: wantsStillness() ? 'instant' : 'smooth' });
}

/** A new step starts at its top, and an outcome comes into view as far as it fits. */
export function showLessonPlace(scroller: Element) {
  const outcome = scroller.querySelector('.outcome');
  if (!outcome) return scroller.scrollTo({ top: 0 });
  scrollDown(scroller, outcome.getBoundingClientRect().top - scroller.getBoundingClientRect().top - 16);
}

/** The Why strip takes room from the stage as it opens, and may cover what it explains. */
export function revealSelection() {
  document.querySelector('[data-stop][aria-pressed="true"]')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

/** As a link to `#id` would, but the fragment is taken by the mode. */
export function jumpTo(id: string) {
  document.getElementById(id)?.scrollIntoView();
  document.getElementById(id)?.focus();
}
