import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chainProject } from '../support/chain.ts';

const KILLS = 200;
const WRITERS = 4;

test(`kill -9 at ${KILLS} seeded points among concurrent writers loses nothing, and passes nothing twice`, async () => {
  const project = await chainProject(Array.from({ length: 600 }, (_, index) => `S${index}|c|false`));
  const writer = join(project.home, 'writer.mjs');
  await build({
    entryPoints: [join(import.meta.dirname, 'crashing-writer.ts')],
    outfile: writer,
    bundle: true,
    platform: 'node',
    format: 'esm',
  });
  const point = fc.tuple(fc.integer({ min: 1, max: 40 }), fc.constantFrom(0, 0.1, 0.5, 0.9, 0.999, 1));
  const points = [...fc.sample(point, { numRuns: KILLS, seed: 8, unbiased: true }).entries()];
  const acknowledged = [];
  const killOneAfterAnother = async () => {
    for (let next = points.shift(); next; next = points.shift()) {
      const options = { cwd: project.root, env: project.env, extendEnv: false, reject: false, lines: true };
      const { signal, stdout, stderr } = await execa(process.execPath, [writer, ...next.flat().map(String)], options);
      expect(signal, stderr.join('\n')).toBe('SIGKILL');
      acknowledged.push(...stdout.filter((line) => line !== 'asked'));
    }
  };
  await Promise.all(Array.from({ length: WRITERS }, killOneAfterAnother));

  expect((await project.cli(['note', 'last'])).ok).toBe(true);
  expect((await project.cli(['validate'])).ok).toBe(true);
  const events = readFileSync(project.journal, 'utf8')
    .trimEnd()
    .split('\n')
    .flatMap((line) => JSON.parse(line).events);
  const recorded = events.flatMap(
    ({ type, text, gate, step }) =>
      ({ noted: `note ${text}`, 'gate-decided': `gate ${gate}`, 'step-ended': `step ${step}` })[type] ?? [],
  );
  expect(recorded).toEqual([...new Set(recorded)]);
  expect(acknowledged).toEqual([...new Set(acknowledged)]);
  expect(acknowledged.filter((line) => !recorded.includes(line))).toEqual([]);
  // The test would prove little if the writers had got nowhere, or none had died part-way through a line.
  for (const kind of ['note', 'gate', 'step'])
    expect(acknowledged.filter((line) => line.startsWith(kind)).length).toBeGreaterThan(10);
  expect(readFileSync(`${project.journal}.torn`, 'utf8')).toContain('{"format"');
  expect(readdirSync(project.dir).filter((name) => /\.turn-\d+\.\d+$/.test(name))).toEqual([]);
});
