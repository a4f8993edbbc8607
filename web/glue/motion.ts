// Rows glide from where they were to where they are. An element's `data-moves` says which row it is.

const GLIDE = { duration: 700, easing: 'cubic-bezier(0.5, 0, 0.1, 1)', fill: 'backwards' } as const;
const STAGGER_MS = 220;

let places = new Map<string | undefined, DOMRect>();

function measure() {
  const moving = [...document.querySelectorAll<HTMLElement>('[data-moves]')];
  return moving.map((element) => ({ element, place: element.getBoundingClientRect() }));
}

export function rememberPlaces() {
  if (matchMedia('(prefers-reduced-motion: reduce)').matches) return;
  places = new Map(measure().map(({ element, place }) => [element.dataset.moves, place]));
}

export function animateMoves() {
  if (places.size === 0) return;
  const moves = measure().flatMap(({ element, place }) => {
    const before = places.get(element.dataset.moves) ?? place;
    const [x, y] = [before.left - place.left, before.top - place.top];
    return Math.abs(x) + Math.abs(y) > 2 ? [{ element, from: `translate(${x}px, ${y}px)` }] : [];
  });
  places.clear();
  moves.forEach(({ element, from }, index) => {
    const frames = { transform: [from, 'none'], zIndex: [1, 1] };
    element.animate(frames, { ...GLIDE, delay: (STAGGER_MS * index) / moves.length });
  });
}
