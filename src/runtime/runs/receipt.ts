export { writeReceipt } from '../receipt/receipt.ts';
