import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { Refusal } from '../../src/engine/errors.ts';
import { parseYaml, readYamlFile } from '../../src/store/formats/yaml-file.ts';
import { scratchDir } from '../support/scratch.ts';

const schema = z.strictObject({
  version_name: z.string().optional(),
  count: z.int().min(1).optional(),
  loud: z.boolean().optional(),
  size: z.enum(['small', 'extra-large']).optional(),
  items: z.array(z.string()).optional(),
  inner: z.strictObject({ name: z.string(), note: z.string().optional() }).optional(),
});
const parse = (text) => parseYaml(text, schema, 'f.yaml');

test.each([
  ['', {}],
  ['# only a comment\n', {}],
  ['version_name: 0.10', { version_name: '0.10' }],
  ['version_name: no', { version_name: 'no' }],
  ['Version-Name: x\nCOUNT: "3"', { version_name: 'x', count: 3 }],
  ['loud: Yes', { loud: true }],
  ['loud: off', { loud: false }],
  ['size: Extra_Large', { size: 'extra-large' }],
  ['items: one', { items: ['one'] }],
  ['items: |\n  one\n  two\n', { items: ['one', 'two'] }],
  ['items:\n  - one\n  -\n  - ""', { items: ['one'] }],
  ['items:\ncount: ~\nsize: ""', {}],
  ['\uFEFFcount: 1\r\nloud: true\r\n', { count: 1, loud: true }],
  ['count: 1\rloud: true\r', { count: 1, loud: true }],
  ['```yaml\ncount: 1\n```\n', { count: 1 }],
  ['items:\n\u00A0\u00A0-\u00A0src/\u200Bkeys', { items: ['src/keys'] }],
  ['size: ｓｍａｌｌ', { size: 'small' }],
  ['{"count": 2}', { count: 2 }],
  ['inner:\n  <<: {name: &n a}\n  note: *n', { inner: { name: 'a', note: 'a' } }],
])('reads %j', (text, expected) => {
  expect(parse(text)).toEqual(expected);
});

test.each([
  ['count: 1\nitmes: [a]', 'f.yaml:2: itmes is not a known key. Did you mean items?'],
  ['colour: red', 'f.yaml:1: colour is not a known key. Use one of: version_name, count,'],
  ['\nCount: many', 'f.yaml:2: Count must be a number, not "many".'],
  ['count: 0', 'f.yaml:1: count must be at least 1.'],
  ['size: smal', 'size cannot be "smal". Did you mean small?'],
  ['count: 1\ninner:\n  note: x', 'f.yaml:2: name is missing.'],
  ['items: [a]\ncount: 1\nitems: [b]', 'f.yaml:3: items is given twice.'],
  ['items: [a]\nItems: [b]', 'f.yaml:2: Items gives items a second time.'],
  ['items:\n  - a\n  - b: c', 'f.yaml:3: items: this entry must be text, not a mapping. Put quotes'],
  ['items:\n  a\n  b', 'f.yaml:1: items runs over several lines.'],
  ['items:\n  - a\n    b', 'f.yaml:2: items: this entry runs over several lines.'],
  ['items:\n  - *.md', 'f.yaml:2: Put quotes around *.md.'],
  ['items:\n  - !src/keys', /f.yaml:2: .*Put quotes/],
  ['// exported\n{"count": 2}', 'f.yaml:1: Comments that start with //'],
  ['{\n  "count": 2,\n  // why\n  "loud": true\n}', 'f.yaml:3: Comments that start with //'],
  ['{"count": 2, /* why */ "loud": true}', 'f.yaml:1: Comments that start with //'],
  ['inner:\n\tname: a', 'f.yaml:2: Indent with spaces'],
  ['version_name: Fix: it', /f.yaml:1: .*Put quotes/],
  ['items: ["src\\components"]', 'A backslash is special'],
  ['count: 1\n---\ncount: 2', 'f.yaml:2: The file holds more than one document.'],
  ['count:1', 'with a space after the colon'],
  ['__proto__: {count: 1}', '__proto__ is not a known key'],
  ['"\\e[31m": 1', '␛[31m is not a known key'],
])('refuses %j', (text, message) => {
  expect(() => parse(text)).toThrow(Refusal);
  expect(() => parse(text)).toThrow(message);
});

test('refuses an alias bomb, a merge bomb, deep nesting and a huge file', () => {
  const levels = (line) => Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} ${line(`*a${i}`)}`).join('\n');
  expect(() => parse(`a0: &a0 [x]\n${levels((a) => `[${a}, ${a}, ${a}]`)}`)).toThrow(/aliases/);
  expect(() => parse(`a0: &a0 {x: y}\n${levels((a) => `{<<: [${a}, ${a}, ${a}]}`)}`)).toThrow(/aliases/);
  expect(() => parse(`items: ${'['.repeat(100_000)}`)).toThrow(Refusal);
  expect(() => parse(`items: ${'['.repeat(2000)}${']'.repeat(2000)}`)).toThrow(Refusal);
  expect(() => parse('items: &a [*a]')).toThrow(Refusal);
  expect(() => parse(`items: ${'x'.repeat(300_000)}`)).toThrow('the limit is 256 KB');
});

test('says why a file cannot be read', () => {
  const dir = scratchDir();
  writeFileSync(join(dir, 'wide.yaml'), Buffer.from('\uFEFFcount: 1', 'utf16le'));
  expect(() => readYamlFile(join(dir, 'wide.yaml'), schema)).toThrow('Save it as UTF-8');
  expect(() => readYamlFile(join(dir, 'none.yaml'), schema)).toThrow('there is no such file');
  expect(() => readYamlFile(dir, schema)).toThrow('it is not a file');
});
