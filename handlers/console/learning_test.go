package console_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"rankloop/internal/testbed"
)

// publishShop makes a collection whose users ask by nicknames that no document has, and the pairs that say which is which.
func publishShop(user *testbed.Client) *testbed.Collection {
	word := func(parts ...any) string { return fmt.Sprintf("w%.5x", sha256.Sum256(fmt.Append(nil, parts...))) }
	texts, file := map[string]string{}, "anchor,positive\n"
	for n := range 24 {
		text := fmt.Sprintf("The %s gadget is made of %s.", word("name", n), word("stuff", n))
		texts[fmt.Sprint("article-", n)] = text
		for asking := range strings.SplitSeq("where is,how to fix,price of,return my,manual for,clean the", ",") {
			file += fmt.Sprintf("%s %s %s gadget,%s\n", asking, word("nick", n), word("also", n), text)
		}
	}
	user.Post(user.DatasetPath()+"/examples/import", file, "Content-Type", "text/csv").Want(http.StatusOK)
	return user.Publish(testbed.Documents(texts))
}

func TestTuningSwitchingAndGoingBack(t *testing.T) {
	t.Parallel()
	shop := publishShop(testbed.Start(t, withModels(t)).Account())
	b := signIn(t, shop.Client, "/learning").click("#tune button").sees("h2", "Search gets better").sees("td.wide a", "gadget")
	b.until(`document.querySelector(".span").x1.baseVal.value > document.querySelector(".zero").x1.baseVal.value`)
	shop.Get(shop.Path).Has(M{"tuningId": nil})

	b.click(`[data-api$="/inbox"] button`).sees(".toast", "25 sent")
	b.click("#switch").sees(".badge", "active")
	shop.Get(shop.Path).Has(M{"tuningId": shop.Get(shop.Path + "/tunings").At("data.0.id")})
	b.open("/learning").click("#go-back").sees(".toast", "no tuning")
	shop.Get(shop.Path).Has(M{"tuningId": nil})

	b.click(`a[href="?view=evaluations"]`).sees("#evaluate", "").until(`document.querySelector(".uploads").selected = true`)
	b.choose("[name=qrels]", "qrels.txt", "q1 0 article-1 1\n").choose("[name=queries]", "queries.jsonl", `{"_id": "q1", "text": "gadget"}`)
	b.click("#evaluate button").sees("h2", "Not enough evidence").sees(".facts", "uploaded judgments")

	b.open("/evaluations").click("#evaluate button").sees("h2", "Not enough evidence").click("h1 a").sees("td", "default, revision 1")
}
