import { Badge, type Tone } from '../controls/status.tsx';

export const RUN_STATUS_LABELS = {
  RUNNING: 'Running',
  SUCCESS: 'Succeeded',
  FAILURE: 'Failed',
  CANCELLED: 'Cancelled',
  EXPIRED: 'Expired',
};

type RunStatus = keyof typeof RUN_STATUS_LABELS;

const RUN_STATUS_TONES: Partial<Record<RunStatus, Tone>> = {
  RUNNING: 'accent',
  SUCCESS: 'success',
  FAILURE: 'danger',
};

export function isRunStatus(text: string): text is RunStatus {
  return Object.hasOwn(RUN_STATUS_LABELS, text);
}

export function RunStatusBadge({ status }: { status: RunStatus }) {
  return <Badge tone={RUN_STATUS_TONES[status]}>{RUN_STATUS_LABELS[status]}</Badge>;
}
