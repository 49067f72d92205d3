import type { BinlogPosition } from '../../database/index.js';

const fileNumber = ({ file }: BinlogPosition) => Number(file.slice(file.lastIndexOf('.') + 1));

export function isBefore(a: BinlogPosition, b: BinlogPosition): boolean {
  return (fileNumber(a) - fileNumber(b) || a.offset - b.offset) < 0;
}
