// The keys that walk the stage, and those of a speaker's clicker.

const STEPS: Record<string, number | undefined> = { ArrowDown: 1, ArrowUp: -1 };

/** The stage has too many rows for the Tab key, so the arrow keys move between the things that can be selected. */
export function moveFocus(stage: Element, event: KeyboardEvent) {
  const step = STEPS[event.key];
  const stops = [...stage.querySelectorAll<HTMLElement>('[data-stop]')];
  const current = stops.indexOf(event.target as HTMLElement);
  if (step === undefined || current < 0) return;
  event.preventDefault();
  stops[current + step]?.focus();
}

const ARROWS_TAKEN = 'input, select, [role=slider]';
const SCROLLS = `${ARROWS_TAKEN}, .scene, .grid, .why-body`;
const TYPED_INTO = 'input:not([type=radio], [type=range], [type=checkbox]), select, [contenteditable]';

/** Each key's command, and where the key has a job of its own. Clickers send Page Up and Page Down. */
const KEYS: Record<string, [command: string, taken?: string] | undefined> = {
  PageDown: ['forward'],
  PageUp: ['back'],
  ArrowRight: ['forward', ARROWS_TAKEN],
  ArrowLeft: ['back', ARROWS_TAKEN],
  ArrowDown: ['forward', SCROLLS],
  ArrowUp: ['back', SCROLLS],
  ' ': ['forward', 'input, select, button, summary'],
  Escape: ['leave'],
  Home: ['reset', ARROWS_TAKEN],
  n: ['notes', TYPED_INTO],
  f: ['fullscreen', TYPED_INTO],
};

export function onTalkKey(obey: (command: string) => void) {
  const isListening = (event: Event) => document.querySelector('.talk') && event.target instanceof Element;
  const press = (event: KeyboardEvent) => {
    const [command, taken] = KEYS[event.key] ?? [];
    const isModified = event.ctrlKey || event.metaKey || event.altKey;
    if (!command || isModified || !isListening(event) || document.querySelector(':popover-open')) return;
    if (taken && (event.target as Element).closest(taken)) return;
    event.preventDefault();
    if (command === 'fullscreen') toggleFullscreen();
    else obey(command);
  };
  addEventListener('keydown', press, { capture: true });
  // A control that was clicked with the mouse must not keep the clicker's keys for itself.
  addEventListener('click', (event) => {
    if (isListening(event) && event.detail > 0) setTimeout(() => document.querySelector<HTMLElement>(`:focus:not(${TYPED_INTO})`)?.blur());
  });
}

function toggleFullscreen() {
  if (document.fullscreenElement) void document.exitFullscreen();
  else if (document.fullscreenEnabled) void document.documentElement.requestFullscreen();
}
