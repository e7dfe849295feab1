// Package e2e tests Rankloop as users get it: installed programs, driven from
// a shell, with the manual's own examples as the scripts.
package e2e
