import { isAbsolute, join, relative, resolve } from 'node:path';
import type { Finding, PolicyResult, TreeId } from '../../engine/evidence.ts';
import { readProjectText } from '../disk.ts';
import type { Workspace } from '../workspace.ts';
import { citationFault, readCitation } from './citations.ts';
import { judged, skipped } from './result.ts';

/** Evidence that opens with `path:line`. Any other is a command and what it printed, which may name anything. */
const CITATION =
  /^\W??(?:(?:see|at|in) )?[`"']?((?:[^\s:`"']*[/.][^\s:`"']*|\w*file)(?::|#L)\d+(?:[-–]L?\d+)?)(?![\d/])/i;
const HOST = /^(?:[\d.]+|[\w.-]+\.(?:com|org|net|io|dev|local|test))$/;
const NOTHING = /^\W*(?:n\/?a|none|tbd|unknown|see above)?\W*$/i;

export async function findingEvidence(
  workspace: Workspace,
  from: TreeId,
  to: TreeId,
  findings: readonly Finding[],
  artifactDir?: string,
): Promise<PolicyResult> {
  if (findings.length === 0) return skipped('finding_evidence', 'There are no findings.');
  let files: string[] | undefined;

  async function faultIn(evidence: string): Promise<string | undefined> {
    if (NOTHING.test(evidence)) return 'it gives no evidence';
    const citation = readCitation(CITATION.exec(evidence.trim())?.[1] ?? '');
    if (!citation.path || HOST.test(citation.path)) return undefined;
    const path = relative(workspace.root, resolve(workspace.root, citation.path));
    const onDisk = (file: string): string | undefined =>
      workspace.covers(file) ? readProjectText(resolve(workspace.root, file)) : undefined;
    const fault = citationFault(citation, onDisk(path));
    // A finding may be about lines that the run removed, or give only the end of a long path.
    if (!fault || !citationFault(citation, (await workspace.read(from, path))?.toString())) return undefined;
    // Or about an artifact of the run, or a library outside the project.
    const elsewhere = isAbsolute(citation.path) ? citation.path : artifactDir && join(artifactDir, citation.path);
    if (elsewhere && !citationFault(citation, readProjectText(elsewhere))) return undefined;
    files ??= await workspace.listFiles(to);
    return files.some((file) => file.endsWith(`/${path}`) && !citationFault(citation, onDisk(file)))
      ? undefined
      : fault;
  }

  const faults: string[] = [];
  for (const { title, evidence } of findings) {
    const fault = await faultIn(evidence);
    if (fault) faults.push(`"${title}": ${fault}`);
  }
  return judged('finding_evidence', faults);
}
