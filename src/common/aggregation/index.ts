export * from './aggregated.decorator.js';
export * from './aggregation.module.js';
export * from './pages.js';
export type { PageOptions, Part, PartLimits, PartLoader, PartOptions, Parts } from './parts.js';
