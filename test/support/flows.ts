import { until } from './scratch.ts';

export async function type(terminal, text) {
  terminal.write(text);
  await until(
    () =>
      terminal
        .screen()
        .replaceAll('\u00a0', ' ')
        .includes(`❯ ${text.slice(0, 40)}`),
    terminal.screen,
  );
  terminal.write('\r');
}
