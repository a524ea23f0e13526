/** What `verify` has found out about a receipt's claims. */
export class Findings {
  readonly confirmed: string[] = [];
  readonly failed: string[] = [];
  readonly unchecked: string[] = [];

  check(holds: boolean, confirmed: string, failed: string): void {
    if (holds) this.confirmed.push(confirmed);
    else this.failed.push(failed);
  }

  add({ confirmed, failed, unchecked }: Findings): void {
    this.confirmed.push(...confirmed);
    this.failed.push(...failed);
    this.unchecked.push(...unchecked);
  }
}
