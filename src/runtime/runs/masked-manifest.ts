import type { Manifest } from '../../engine/manifest.ts';
import type { ManifestFile } from '../../engine/run.ts';
import { maskKnownSecrets } from '../../judge/known-secrets.ts';
import { redactAllProse, redactWords } from '../../judge/redact-values.ts';
import { writeManifest } from '../../store/formats/manifest-file.ts';
import { sha256 } from '../../store/sha256.ts';

export function writeMaskedManifest(manifest: Manifest): string {
  return writeManifest(redactAllProse({ ...manifest, checks: manifest.checks.map(redactWords) }));
}

/** A person's manifest as a run keeps it: word for word, unless it holds a known secret. Its value stays whole. */
export function maskedCopyOf(file: ManifestFile): ManifestFile {
  const masked = maskKnownSecrets(file.text);
  if (masked === file.text) return file;
  // An approval is of the text, so a change of the secret alone must show in it.
  const heading = `# A copy of version ${sha256(file.text).slice(0, 6)} of the manifest, with its secrets masked.`;
  return { ...file, text: `${heading}\n${file.value ? writeMaskedManifest(file.value) : masked}` };
}
