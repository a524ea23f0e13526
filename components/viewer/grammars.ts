// Loaded only when code comes on screen: highlight.js is larger than the rest of the screen together.
import { common, createLowlight } from 'lowlight';
import { type Line, type Style, span } from '../text/line.ts';

const lowlight = createLowlight(common);
type Node = ReturnType<typeof lowlight.highlight>['children'][number];

/** Red and green are left out, since they mean removed and added. */
const STYLES: Record<string, Style[]> = {
  keyword: ['magenta'],
  'selector-tag': ['magenta'],
  name: ['magenta'],
  meta: ['magenta'],
  string: ['cyan'],
  regexp: ['cyan'],
  number: ['yellow'],
  literal: ['yellow'],
  symbol: ['yellow'],
  title: ['blue'],
  section: ['blue'],
  type: ['blue'],
  built_in: ['blue'],
  'selector-class': ['blue'],
  'selector-id': ['blue'],
  comment: ['dim', 'italic'],
  subst: [],
};

/** Styles consecutive lines of one text. Undefined if the language is not known. */
export function highlightLines(lines: string[], language: string): Line[] | undefined {
  if (!lowlight.registered(language)) return undefined;
  const styled: Line[] = [[]];
  const visit = (node: Node, styles: Style[]): void => {
    if (node.type === 'element') {
      const [name] = [node.properties.className].flat();
      for (const child of node.children) visit(child, STYLES[String(name).replace('hljs-', '')] ?? styles);
    } else if (node.type === 'text') {
      for (const [index, text] of node.value.split('\n').entries()) {
        if (index > 0) styled.push([]);
        if (text) styled.at(-1)?.push(span(text, ...styles));
      }
    }
  };
  for (const node of lowlight.highlight(language, lines.join('\n')).children) visit(node, []);
  return styled;
}
