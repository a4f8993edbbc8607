// Between steps, parts and rows glide from where they were to where they are. `data-moves` says which is which.

const GLIDE = { duration: 700, easing: 'cubic-bezier(0.5, 0, 0.1, 1)', fill: 'backwards' } as const;
const STAGGER_MS = 220;

let places: Map<string | undefined, DOMRect> | undefined;

const wantsStillness = () => matchMedia('(prefers-reduced-motion: reduce)').matches;
const movers = () => (wantsStillness() ? [] : [...document.querySelectorAll<HTMLElement>('[data-moves]')]);

export function rememberPlaces() {
  places = new Map(movers().map((element) => [element.dataset.moves, element.getBoundingClientRect()]));
}

/** Where the element was, from where it is. Nothing for one that is new. */
function displacement(element: HTMLElement | null | undefined) {
  const before = places?.get(element?.dataset.moves);
  if (!element || !before) return undefined;
  const now = element.getBoundingClientRect();
  const zoom = element.currentCSSZoom || 1;
  return { x: (before.left - now.left) / zoom, y: (before.top - now.top) / zoom };
}

export function animateMoves() {
  if (!places) return;
  const moves = movers().flatMap((element) => {
    const own = displacement(element);
    if (!own) return [];
    // A row rides with its part, and only the difference is its own to travel.
    const carrier = element.parentElement?.closest<HTMLElement>('[data-moves]');
    const carried = displacement(carrier) ?? { x: 0, y: 0 };
    const [x, y] = [own.x - carried.x, own.y - carried.y];
    return Math.abs(x) + Math.abs(y) > 2 ? [{ element, from: `translate(${x}px, ${y}px)` }] : [];
  });
  places = undefined;
  revealNewPart();
  moves.forEach(({ element, from }, index) => {
    const frames = { transform: [from, 'none'], zIndex: [1, 1] };
    element.toggleAttribute('data-gliding', true);
    const glide = element.animate(frames, { ...GLIDE, delay: (STAGGER_MS * index) / moves.length });
    glide.onfinish = () => element.toggleAttribute('data-gliding', false);
  });
}

/** Scrolls the scene alone: on a phone, the page must stay where the user is reading. */
function revealNewPart() {
  const part = document.querySelector('.card.fresh');
  const scene = part?.closest('.scene');
  if (!part || !scene) return;
  const [inner, outer] = [part.getBoundingClientRect(), scene.getBoundingClientRect()];
  const margin = 48;
  const top = Math.min(inner.top - outer.top - margin, Math.max(0, inner.bottom - outer.bottom + margin / 2));
  scene.scrollBy({ top, behavior: wantsStillness() ? 'instant' : 'smooth' });
}
