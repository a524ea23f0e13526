export type WriteKind =
  /** Writes one literal path, as a file tool does. */
  | 'file'
  /** Writes a path that may be a pattern. */
  | 'content'
  /** Replaces or moves a name, without following it if it is a symlink. */
  | 'entry'
  | 'remove'
  | 'remove-tree'
  /** Makes an empty folder. */
  | 'folder'
  /** Puts files of unknown names in a folder. */
  | 'into';
