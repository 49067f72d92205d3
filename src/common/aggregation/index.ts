export * from './aggregation.module.js';
