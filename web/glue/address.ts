// The address bar. Its fragment names the mode or holds a link; `?present` or `?embed` names the layout, so it suits any fragment.
import { attempt } from './storage';

/** Without its `#`. Mail filters escape more of it than browsers do. */
export function fragment(): string {
  const escaped = location.hash.slice(1);
  return attempt(() => decodeURIComponent(escaped)) ?? escaped;
}

export function setFragment(text: string) {
  replaceAddress(`#${encodeURI(text)}`);
}

export function onFragment(follow: () => void) {
  addEventListener('hashchange', follow);
}

export function layoutName(): string {
  return ['present', 'embed'].find((name) => new URLSearchParams(location.search).has(name)) ?? '';
}

/** `link` may be a fragment alone. */
export function inLayout(link: string, layout: string): string {
  return Object.assign(new URL(link, location.href), { search: layout }).href;
}

export function setLayout(layout: string) {
  replaceAddress(inLayout(location.href, layout));
}

/** Firefox and Safari throw if it changes too often, as when a clicker's key is held down. */
function replaceAddress(address: string) {
  attempt(() => history.replaceState(null, '', address));
}
