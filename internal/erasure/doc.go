// Package erasure sequences the removal of a user's text from every store
// that holds a copy, and gives a receipt for it.
package erasure
