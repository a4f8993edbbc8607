// The stage as a picture. Its boxes and words are traced into plain SVG shapes and text, which any drawing program opens.
import { base64, fetchAsset } from './assets';
import { download } from './transfer';

const SVG = 'http://www.w3.org/2000/svg';
const PNG_SCALE = 2;
/** Browsers refuse a larger canvas. */
const MOST_PIXELS = 16_000;

type Attributes = Record<string, string | number>;

class Tracer {
  readonly svg = document.createElementNS(SVG, 'svg');
  private readonly palette = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;

  add(tag: string, attributes: Attributes, text = ''): Element {
    const shape = this.svg.appendChild(document.createElementNS(SVG, tag));
    for (const [name, value] of Object.entries(attributes)) {
      shape.setAttribute(name, String(typeof value === 'number' ? Math.round(value * 100) / 100 : value));
    }
    // XML has no way to write control characters.
    shape.textContent = text.replace(/\p{Cc}|\p{Cs}|[\ufffe\uffff]/gu, ' ');
    return shape;
  }

  /** Drawing programs know only the oldest notation. */
  colour(css: string): string {
    this.palette.clearRect(0, 0, 1, 1);
    this.palette.fillStyle = css;
    this.palette.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = this.palette.getImageData(0, 0, 1, 1).data;
    return alpha ? `rgb(${red},${green},${blue})` : 'none';
  }

  trace(element: Element, limit = Infinity) {
    const style = getComputedStyle(element);
    if (style.display === 'none' || style.opacity === '0' || element.matches('.unseen')) return;
    const box = element.getBoundingClientRect();
    if (element instanceof SVGPathElement) return this.path(element, style);
    if (element.matches('.symbol')) return this.symbol(box, style);
    this.box(element, box, style);
    if (element instanceof HTMLInputElement) return this.words(element, element.value, box);
    const right = style.textOverflow === 'ellipsis' ? box.right : limit;
    for (const child of element.childNodes) {
      if (child instanceof Element) this.trace(child, right);
      else if (child instanceof Text) lines(child, right).forEach(([text, line, isWhole]) => this.words(element, text, line, isWhole));
    }
  }

  private box(element: Element, { x, y, width, height }: DOMRect, style: CSSStyleDeclaration) {
    const rx = Math.min(parseFloat(style.borderTopLeftRadius) * (element.currentCSSZoom || 1), height / 2);
    const fill = this.colour(style.backgroundColor);
    const edge = { stroke: this.colour(style.borderTopColor), 'stroke-dasharray': style.borderTopStyle === 'dashed' ? '4 3' : 'none' };
    const isFramed = parseFloat(style.borderBottomWidth) > 0;
    if (isFramed || fill !== 'none') this.add('rect', { x, y, width, height, rx, fill, ...(isFramed && edge) });
    if (!isFramed && parseFloat(style.borderTopWidth) > 0) this.add('line', { x1: x, y1: y, x2: x + width, y2: y, ...edge });
    if (element.matches('.meter')) {
      const share = Number(style.getPropertyValue('--share'));
      this.add('rect', { x, y, width: Math.max(2, width * share), height, rx, fill: this.colour(style.color) });
    }
    if (element.matches('.scene [aria-pressed=true]:not(.part-name), .winner')) {
      const dashes = element.matches('.winner') ? '4 3' : 'none';
      const stroke = this.colour(getComputedStyle(document.body).color);
      this.add('rect', { x, y: y + 1, width, height: height - 2, rx, fill: 'none', stroke, 'stroke-width': 2, 'stroke-dasharray': dashes });
    }
  }

  /** A tone's symbol is a clip path in percentages. */
  private symbol({ x, y, width }: DOMRect, style: CSSStyleDeclaration) {
    const numbers = style.clipPath.match(/[\d.]+/g)?.map(Number) ?? [];
    const [first = 0, second = 0] = numbers;
    const common = { fill: this.colour(style.backgroundColor), transform: `translate(${x} ${y}) scale(${width / 100})` };
    if (style.clipPath.startsWith('polygon')) this.add('polygon', { points: numbers.join(' '), ...common });
    else if (style.clipPath.startsWith('circle')) this.add('circle', { cx: 50, cy: 50, r: first, ...common });
    else this.add('rect', { x: second, y: first, width: 100 - 2 * second, height: 100 - 2 * first, ...common });
  }

  private path(path: SVGPathElement, style: CSSStyleDeclaration) {
    const { x, y, width, height } = (path.ownerSVGElement as SVGSVGElement).getBoundingClientRect();
    const view = (path.ownerSVGElement as SVGSVGElement).viewBox.baseVal;
    const points = Array.from({ length: 41 }, (_, index) => {
      const point = path.getPointAtLength((path.getTotalLength() * index) / 40);
      return [x + (point.x * width) / view.width, y + (point.y * height) / view.height].map((place) => place.toFixed(1));
    });
    const dashes = style.strokeDasharray.replaceAll('px', '');
    this.add('polyline', { points: points.join(' '), fill: 'none', stroke: this.colour(style.stroke), 'stroke-width': 2, 'stroke-dasharray': dashes });
  }

  /** With `keepsWidth`, the line takes the same room in any font. */
  private words(element: Element, text: string, line: DOMRect, keepsWidth = false) {
    if (!text.trim()) return;
    const style = getComputedStyle(element);
    const size = parseFloat(style.fontSize) * (element.currentCSSZoom || 1);
    const attributes = {
      x: line.x,
      y: line.y + line.height / 2 + 0.36 * size,
      fill: this.colour(style.color),
      'font-family': style.fontFamily,
      'font-size': size,
      'font-weight': Math.round(Number(style.fontWeight) / 100) * 100,
      'text-decoration': style.textDecorationLine,
      ...(keepsWidth && { textLength: line.width }),
    };
    this.add('text', attributes, style.textTransform === 'uppercase' ? text.toUpperCase() : text);
  }
}

/** The text as the browser broke it into lines, each ending with an ellipsis where it passes `limit`. */
function lines(node: Text, limit: number): [text: string, line: DOMRect, isWhole: boolean][] {
  const [found, range]: [[string, DOMRect, boolean][], Range] = [[], new Range()];
  for (const { 0: letter, index } of node.data.matchAll(/./gsu)) {
    range.setStart(node, index);
    range.setEnd(node, index + letter.length);
    const [box, last] = [range.getBoundingClientRect(), found.at(-1)];
    if (box.width === 0) continue;
    if (box.right > limit + 1) {
      if (last) [last[0], last[2]] = [last[0].replace(/.{0,2}$/su, '…'), false];
      break;
    }
    if (last && Math.abs(last[1].y - box.y) < box.height / 2) [last[0], last[1].width] = [last[0] + letter, box.right - last[1].x];
    else found.push([letter, box, true]);
  }
  return found;
}

async function fontFaces(): Promise<string> {
  const styles = await (await fetchAsset('site.css', import.meta.url)).text();
  const faces = styles.matchAll(/@font-face\s*\{\s*font-family:\s*["']?([^;"']+)[^}]*url\("?([^")]+)/g);
  const embed = async ([, family = '', file = '']: string[]) => {
    const font = await base64(await fetchAsset(file.replace('./', ''), import.meta.url));
    return `@font-face{font-family:"${family}";font-weight:400 700;src:url(data:font/woff2;base64,${font})}`;
  };
  return (await Promise.all([...faces].map(embed))).join('');
}

function draw(theatre: HTMLElement, fonts: string) {
  const tracer = new Tracer();
  // For this moment the controls are hidden and nothing scrolls.
  theatre.toggleAttribute('data-posing', true);
  theatre.getAnimations({ subtree: true }).forEach((animation) => animation.finish());
  const { x, y } = theatre.getBoundingClientRect();
  const [width, height] = [theatre.scrollWidth, theatre.scrollHeight];
  tracer.add('style', {}, `${fonts}text{white-space:pre;font-variant-ligatures:none}`);
  tracer.add('rect', { x, y, width, height, fill: tracer.colour(getComputedStyle(theatre).backgroundColor) });
  tracer.trace(theatre);
  theatre.toggleAttribute('data-posing', false);
  for (const [name, value] of Object.entries({ width, height, viewBox: `${x} ${y} ${width} ${height}`, 'xml:space': 'preserve' })) {
    tracer.svg.setAttribute(name, String(value));
  }
  return { width, height, file: new Blob([new XMLSerializer().serializeToString(tracer.svg)], { type: 'image/svg+xml' }) };
}

export async function savePicture(format: 'svg' | 'png') {
  const fonts = await fontFaces();
  const { width, height, file } = draw(document.querySelector('.theatre') as HTMLElement, fonts);
  if (format === 'svg') return download('stage.svg', file);
  const image = Object.assign(new Image(), { src: `data:image/svg+xml;base64,${await base64(file)}` });
  await image.decode();
  const scale = Math.min(PNG_SCALE, MOST_PIXELS / Math.max(width, height));
  const canvas = new OffscreenCanvas(width * scale, height * scale);
  canvas.getContext('2d')?.drawImage(image, 0, 0, canvas.width, canvas.height);
  download('stage.png', await canvas.convertToBlob());
}
