// What a talk needs from the browser. The layout is in the address, as `?present` or `?embed`, so it suits any fragment.

export function layoutName(): string {
  return ['present', 'embed'].find((name) => new URLSearchParams(location.search).has(name)) ?? '';
}

/** `link` may be a fragment alone. */
export function inLayout(link: string, layout: string): string {
  return Object.assign(new URL(link, location.href), { search: layout }).href;
}

export function setLayout(layout: string) {
  history.replaceState(null, '', inLayout(location.href, layout));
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
