// Between steps, parts and rows glide from where they were to where they are. `data-moves` says which is which.
import { fit } from './fit';
import { scrollDown, wantsStillness } from './scroll';

const GLIDE = { id: 'move', duration: 700, easing: 'cubic-bezier(0.5, 0, 0.1, 1)', fill: 'backwards' } as const;
const STAGGER_MS = 220;

let places: Map<string | undefined, DOMRect> | undefined;
let zoomBefore = 1;
/** Copies of the parts that were in full view. */
let copies: HTMLElement[] = [];

const parts = () => document.querySelector<HTMLElement>('.replicas');
const movers = () => (wantsStillness() ? [] : [...document.querySelectorAll<HTMLElement>('[data-moves]')]);

export function rememberPlaces() {
  places = new Map(movers().map((element) => [element.dataset.moves, element.getBoundingClientRect()]));
  zoomBefore = parts()?.currentCSSZoom || 1;
  const scene = document.querySelector('.scene')?.getBoundingClientRect();
  const isInView = ({ top, bottom, right }: DOMRect) => scene && top >= scene.top && bottom <= scene.bottom && right <= scene.right;
  const cards = movers().filter((element) => element.matches('.card') && isInView(element.getBoundingClientRect()));
  copies = cards.map((card) => card.cloneNode(true) as HTMLElement);
}

/** A part that is gone fades where it stood, with those of its rows that went nowhere. */
function fadeGoneParts() {
  const present = new Set(movers().map((element) => element.dataset.moves));
  for (const copy of copies.splice(0)) {
    const place = places?.get(copy.dataset.moves);
    if (!place || present.has(copy.dataset.moves)) continue;
    for (const element of [copy, ...copy.querySelectorAll<HTMLElement>('[data-moves]')]) {
      if (present.has(element.dataset.moves)) element.style.visibility = 'hidden';
      delete element.dataset.moves;
    }
    const [left, top, width] = [place.left, place.top, place.width].map((length) => `${length / zoomBefore}px`);
    Object.assign(copy, { className: 'card gone', inert: true });
    Object.assign(copy.style, { left, top, width, zoom: zoomBefore });
    document.getElementById('app')?.append(copy);
    copy.animate({ opacity: [1, 0] }, { ...GLIDE, fill: 'both' }).onfinish = () => copy.remove();
  }
}

/** Where the element was, from where it is. Nothing for one that is new. */
function displacement(element: HTMLElement | null | undefined) {
  const before = places?.get(element?.dataset.moves);
  if (!element || !before) return undefined;
  const now = element.getBoundingClientRect();
  return { x: (before.left - now.left) / zoomBefore, y: (before.top - now.top) / zoomBefore };
}

/** Call it after each render. `speed` is 1 unless a speaker has chosen another. */
export function animateMoves(speed: number) {
  fit();
  if (!places) return;
  // The parts start at their old size, which is how they are measured below.
  const ratio = zoomBefore / (parts()?.currentCSSZoom || 1);
  if (ratio !== 1 && !wantsStillness()) parts()?.animate({ scale: [ratio, 1] }, GLIDE);
  const moves = movers().flatMap((element) => {
    const own = displacement(element);
    if (!own) return [];
    // A row rides with its part, and only the difference is its own to travel.
    const carrier = element.parentElement?.closest<HTMLElement>('[data-moves]');
    const carried = displacement(carrier) ?? { x: 0, y: 0 };
    const [x, y] = [own.x - carried.x, own.y - carried.y];
    return Math.abs(x) + Math.abs(y) > 2 ? [{ element, from: `translate(${x}px, ${y}px)` }] : [];
  });
  fadeGoneParts();
  places = undefined;
  revealNewPart();
  moves.forEach(({ element, from }, index) => {
    const frames = { transform: [from, 'none'], zIndex: [1, 1] };
    element.toggleAttribute('data-gliding', true);
    const glide = element.animate(frames, { ...GLIDE, delay: (STAGGER_MS * index) / moves.length });
    glide.onfinish = () => element.toggleAttribute('data-gliding', false);
  });
  if (speed !== 1) document.getAnimations().forEach((animation) => (animation.playbackRate = speed));
}

/** Scrolls the scene alone: on a phone, the page must stay where the user is reading. */
function revealNewPart() {
  const part = document.querySelector('.replica.pointed') ?? document.querySelector('.card.fresh');
  const scene = part?.closest('.scene');
  if (!part || !scene) return;
  const [inner, outer] = [part.getBoundingClientRect(), scene.getBoundingClientRect()];
  const margin = 48;
  scrollDown(scene, Math.min(inner.top - outer.top - margin, Math.max(0, inner.bottom - outer.bottom + margin / 2)));
}
