import { Refusal } from '../../engine/errors.ts';
import { sameCommand } from '../../engine/manifest.ts';
import { redactAll } from '../../judge/redact-values.ts';
import { describeBaseline, planBaseline, takeBaseline } from '../../runtime/delivery/baseline.ts';
import { checkAgain } from '../../runtime/delivery/check-again.ts';
import type { AttendedSetting } from '../../runtime/delivery/commit-proven.ts';
import { editMessage } from '../../runtime/delivery/edit-message.ts';
import { describeFinished, finishRun } from '../../runtime/delivery/finish.ts';
import { describeFinish, planFinish } from '../../runtime/delivery/finish-plan.ts';
import { describeReopening, planReopening, reopenRun } from '../../runtime/delivery/reopen.ts';
import { RECEIPT_NAME, writeReceipt } from '../../runtime/receipt/receipt.ts';
import { describeVerification, verifyReceipt } from '../../runtime/receipt/verify.ts';
import type { RunHandle } from '../../runtime/runs/run-handle.ts';
import { replaceFile } from '../../store/files.ts';
import type { DeliveryPreview, DeliveryRequest } from '../../view/finishing.ts';

export type ScreenSetting = Required<Pick<AttendedSetting, 'lendTerminal'>> & AttendedSetting;

interface Prepared extends DeliveryPreview {
  carryOut?(): Promise<string> | string;
}

export async function previewDelivery(
  handle: RunHandle,
  request: DeliveryRequest,
  setting: ScreenSetting,
): Promise<DeliveryPreview> {
  const { carryOut: _, ...preview } = await prepare(handle, request, setting);
  return { ...preview, lines: redactAll(preview.lines) };
}

/** Carries out a request, if it would still do what the person was `shown`. */
export async function deliver(
  handle: RunHandle,
  request: DeliveryRequest,
  shown: string[],
  setting: ScreenSetting,
): Promise<string> {
  const { lines, carryOut } = await prepare(handle, request, setting);
  if (!carryOut || redactAll(lines).join('\n') !== shown.join('\n'))
    throw new Refusal('Nothing was done, because the preview is out of date. Open it again.');
  return carryOut();
}

async function prepare(handle: RunHandle, request: DeliveryRequest, setting: ScreenSetting): Promise<Prepared> {
  switch (request.action) {
    case 'finish': {
      const plan = await planFinish(handle, request.choices);
      if (request.editsMessage) {
        const message = await editMessage(plan.message, handle.store.env, setting.lendTerminal);
        return prepare(handle, { action: 'finish', choices: { ...request.choices, message } }, setting);
      }
      const carryOut = async (): Promise<string> => describeFinished(await finishRun(handle, plan, setting));
      return { lines: describeFinish(plan), request, carryOut };
    }
    case 'reopen': {
      const plan = await planReopening(handle);
      const carryOut = (): string => {
        reopenRun(handle, plan, request.note);
        return 'Reopened';
      };
      return { lines: [...describeReopening(handle, plan), '', `Your note: ${request.note}`], request, carryOut };
    }
    case 'baseline': {
      const plan = await planBaseline(handle);
      const carryOut = (): string => {
        takeBaseline(handle, plan);
        return 'The baseline has moved';
      };
      return { lines: [describeBaseline(plan)], request, carryOut };
    }
    case 'check': {
      const carryOut = async (): Promise<string> => {
        const { error } = await checkAgain(handle, setting);
        if (error) throw new Refusal(error);
        return 'Proven again';
      };
      return { lines: [], request, carryOut };
    }
    case 'receipt': {
      const path = handle.pathOf(RECEIPT_NAME);
      replaceFile(path, await writeReceipt(handle));
      return { lines: [], path };
    }
    case 'verify': {
      const allow = async (commands: string[][]): Promise<void> => {
        if (!commands.every((argv) => handle.run.approvedCommands.some((each) => sameCommand(each, argv))))
          throw new Refusal('The receipt names a command that you have not approved.');
      };
      const receipt = await writeReceipt(handle, { isOfCommits: true });
      const options = { cwd: handle.workspace.root, env: setting.env, allow, onRunning() {} };
      return { lines: describeVerification(await verifyReceipt(receipt, options)) };
    }
  }
}
