// Stands in for the types of highlight.js, which would bring the browser's globals into the whole project.
export type LanguageFn = unknown;
