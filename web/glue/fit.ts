// A few rows grow to fill the stage. Nobody scrolls during a talk, so there a full stage or slide shrinks as well.

const LARGER = [1.15, 1.3, 1.45, 1.6];
const SMALLER = [0.9, 0.8, 0.7, 0.6];
const A_LITTLE_SMALLER = [0.9, 0.8];
/** Where the styles change to one column. */
const NARROW = 896;
/** The share of the height that is kept for the Why strip, so that selecting a row does not move it. */
const WHY_SHARE = 0.24;
const CUT_SHORT = '.scene, .cell, .file-name, .mark-key, .tree-window';

const find = (selector: string) => document.querySelector<HTMLElement>(selector);
const fitted = new WeakMap<Element, string>();

export function fit() {
  const [scene, parts, why, theatre, slide] = ['.scene', '.replicas', '.why', '.theatre', '.slide'].map(find);
  if (slide?.firstElementChild instanceof HTMLElement) {
    zoom(slide.firstElementChild, slide.clientHeight, [], SMALLER);
  }
  if (!scene || !parts || !why || !theatre) return;
  const above = parts.getBoundingClientRect().top - scene.getBoundingClientRect().top + scene.scrollTop;
  const room = scene.clientHeight - above - 2 * parseFloat(getComputedStyle(scene).fontSize);
  if (slide) zoom(parts, room, LARGER, SMALLER);
  else if (innerWidth < NARROW) zoom(parts, find('.lesson') ? room : Infinity, [], A_LITTLE_SMALLER);
  else zoom(parts, room + why.offsetHeight - WHY_SHARE * theatre.clientHeight, LARGER, find('.tree') ? A_LITTLE_SMALLER : []);
}

function zoom(content: HTMLElement, room: number, larger: number[], smaller: number[]) {
  const situation = `${Math.round(room / 4)} ${innerWidth} ${document.fonts.status} ${content.textContent}`;
  if (fitted.get(content) === situation) return;
  fitted.set(content, situation);
  // Its size cannot be measured while it grows.
  content.getAnimations().forEach((animation) => animation.id === 'move' && animation.finish());

  const height = () => content.getBoundingClientRect().height;
  const fitsAt = (factor: number) => {
    content.style.zoom = String(factor);
    return height() <= room;
  };
  const cuts = () => [...document.querySelectorAll(CUT_SHORT)].filter((box) => box.scrollWidth > box.clientWidth + 1).length;
  if (!fitsAt(1) || (smaller.length > 0 && cuts() > 0)) {
    if (smaller.some((factor) => fitsAt(factor) && cuts() === 0) || [1, ...smaller].some(fitsAt)) return;
  } else {
    // Parts that stand side by side stay so, since that is how they are compared.
    const [allowedCuts, allowedHeight] = [cuts(), 1.25 * height()];
    const tooLarge = larger.findIndex((factor) => !fitsAt(factor) || cuts() > allowedCuts || height() > factor * allowedHeight);
    if (tooLarge >= 0) content.style.zoom = String(larger[tooLarge - 1] ?? 1);
  }
}

addEventListener('resize', fit);
document.fonts.addEventListener('loadingdone', fit);
