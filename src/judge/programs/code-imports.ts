const FROM_MODULE = /\bfrom (os|shutil|subprocess|requests|httpx) import ([\w, ]{1,200})/g;
const MODULE_ALIAS = /\b(os|shutil|subprocess|requests|httpx) as (\w+)/g;
const DESTRUCTURED = /\{([\w\s,:]{1,200})\} ?(?:= ?(?:require|await import)\(|from ?")/g;

/** Gives a function the name that its library has for it, however the code imported it. */
export function importedNames(skeleton: string): (name: string) => string {
  const names = new Map<string, string>();
  const add = (list: string, prefix: string): void => {
    for (const item of list.split(',')) {
      const [original = '', alias = original] = item.trim().split(/ as |: ?/);
      names.set(alias, prefix + original);
    }
  };
  for (const [, module, list = ''] of skeleton.matchAll(FROM_MODULE)) add(list, `${module}.`);
  for (const [, module = '', alias = ''] of skeleton.matchAll(MODULE_ALIAS)) names.set(alias, module);
  for (const [, list = ''] of skeleton.matchAll(DESTRUCTURED)) add(list, '');
  return (name) => name.replace(/^\w+/, (head) => names.get(head) ?? head);
}
