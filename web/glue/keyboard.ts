// The stage has too many rows for the Tab key, so the arrow keys move between the things that can be selected.

const STEPS: Record<string, number | undefined> = { ArrowDown: 1, ArrowUp: -1 };

export function moveFocus(stage: Element, event: KeyboardEvent) {
  const step = STEPS[event.key];
  const stops = [...stage.querySelectorAll<HTMLElement>('[data-stop]')];
  const current = stops.indexOf(event.target as HTMLElement);
  if (step === undefined || current < 0) return;
  event.preventDefault();
  stops[current + step]?.focus();
}

/** The Why strip takes room from the stage as it opens, and may cover what it explains. */
export function revealSelection() {
  document.querySelector('[data-stop][aria-pressed="true"]')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}
