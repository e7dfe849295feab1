// Package conformance holds the cases that every client must pass, in
// cases.json, and the test that plays them against a real server.
//
// A step with "do" is a call to the client. A driver in the client's language
// takes it as a line of JSON and answers with another, which must hold all that
// "want" does. The other steps arrange the server and a proxy before it, or
// check what they saw. Plain `go test` drives the Go client; clients/check adds
// the Python and TypeScript packages.
package conformance
