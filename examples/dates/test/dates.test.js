import assert from 'node:assert/strict';
import test from 'node:test';
import { daysInMonth, isLeapYear } from '../src/dates.js';

test('every fourth year is a leap year', () => {
  assert.equal(isLeapYear(2024), true);
  assert.equal(isLeapYear(2025), false);
});

test('a century is a leap year only if 400 divides it', () => {
  assert.equal(isLeapYear(1900), false);
  assert.equal(isLeapYear(2000), true);
});

test('months have the right lengths', () => {
  assert.equal(daysInMonth(2024, 2), 29);
  assert.equal(daysInMonth(2025, 4), 30);
  assert.equal(daysInMonth(2025, 12), 31);
});
