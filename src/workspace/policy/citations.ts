export interface Citation {
  path: string;
  /** The last line cited, or 0 for the whole file. */
  line: number;
  isRange: boolean;
}

/** Reads `path`, `path:12`, `path:12:5`, `path:12-20`, `path#L12` or `path#heading`. */
export function readCitation(text: string): Citation {
  const [, path = '', first, last] = /^(.*?)(?:(?::|#L)(\d+)(?:[-–]L?(\d+))?\b.*|#.*)?$/s.exec(text.trim()) ?? [];
  return { path: path.replaceAll('\\', '/'), line: Number(last ?? first ?? 0), isRange: last !== undefined };
}

/** What is wrong with citing that line of a file with this text, if anything. */
export function citationFault({ path, line, isRange }: Citation, text: string | undefined): string | undefined {
  if (text === undefined) return `${path} does not exist`;
  const lines = text.replace(/\n$/, '').split('\n').length;
  // Claude's Read tool numbers the empty line after the last.
  return line > lines + Number(isRange) ? `${path} ends at line ${lines}, before line ${line}` : undefined;
}
