package cli

import (
	"errors"
	"net"
)

var adviceByCode = map[string]string{
	"unauthenticated":             "Check RANKLOOP_API_KEY; `rankloop keys create` makes a key.",
	"UNAUTHENTICATED":             "Check RANKLOOP_API_KEY; `rankloop keys create` makes a key.",
	"COLLECTION_NOT_FOUND":        "`rankloop collections` lists them, and `rankloop sync` makes one.",
	"WORLD_NOT_ACTIVATED":         "`rankloop worlds` lists the Worlds, and `rankloop activate` makes one answer.",
	"RETRIEVAL_RUN_NOT_FOUND":     "`rankloop rebuild` waits for the index, and compiles it again if need be.",
	"RETRIEVAL_PROFILE_NOT_FOUND": "`rankloop rebuild` compiles the index again.",
	"ACTIVE_WORLD_CHANGED":        "Someone else has activated a World meanwhile: see `rankloop worlds`.",
}

// advice says what to do about an error, where the error itself does not.
func advice(err error) string {
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		return "Is Rankloop running there? `rankloop up` starts one, and RANKLOOP_URL names another."
	}
	if e := refusal(err); e.Status != 0 && e.Code == "" {
		return "That answer did not come from Rankloop: check the URL, and any proxy on the way."
	}
	return adviceByCode[refusal(err).Code]
}
