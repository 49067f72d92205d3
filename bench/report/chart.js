import { BREAKWATER } from '../rig.js';
import { whole } from './targets.js';

const WIDTH = 720;
const MARGIN = 20;
const BARS_LEFT = 130;
const LONGEST_BAR = 480;
const LINE = 24;

/**
 * Horizontal bars that start at zero, each group on its own scale.
 * @param {{ title: string, rates: Record<string, number> }[]} groups
 */
export function drawChart(groups) {
  const shapes = [];
  let y = MARGIN;
  const text = (x, content, style = '') =>
    shapes.push(`<text x="${x}" y="${y + 14}"${style}>${content}</text>`);

  for (const { title, rates } of groups) {
    text(MARGIN, `${title}, per second`, ' font-weight="600"');
    y += LINE;
    const highest = Math.max(...Object.values(rates));
    for (const [contender, rate] of Object.entries(rates)) {
      const width = Math.round((rate / highest) * LONGEST_BAR);
      const fill = contender === BREAKWATER ? '#0b6e99' : '#aab4be';
      text(MARGIN, contender);
      shapes.push(`<rect x="${BARS_LEFT}" y="${y}" width="${width}" height="18" fill="${fill}"/>`);
      text(BARS_LEFT + width + 8, whole(rate));
      y += LINE;
    }
    y += LINE / 2;
  }
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${y}" width="${WIDTH}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">
<title>Breakwater beside its peers. Longer is better.</title>
<rect width="100%" height="100%" rx="6" fill="#fff"/>
${shapes.join('\n')}
</svg>
`;
}
