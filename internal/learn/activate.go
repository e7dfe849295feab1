package learn

import (
	"context"

	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/compile"
	"rankloop/internal/corpus"
	"rankloop/internal/verdict"
	"rankloop/models"
)

// Activate has searches use a tuning. Unless forced, the tuning must have been judged better than what is active now.
func (s *Service) Activate(ctx context.Context, caller access.Caller, slug, id string, force bool) (Tuning, error) {
	view, err := s.Tuning(ctx, caller, slug, id)
	if err != nil || view.Active {
		return view, err
	}
	if view.Labels == nil || view.Report == nil {
		return view, ErrTuningNotReady
	}
	active, err := s.pointer(ctx, caller, slug)
	if err != nil {
		return view, err
	}
	if !force {
		if err := s.requireProof(ctx, view, active); err != nil {
			return view, err
		}
	}
	err = corpus.Locked(s.db.WithContext(ctx), active.CollectionID, func(tx *gorm.DB, c *models.Collection) error {
		if moved := c.RunID != active.Run.ID || c.Epoch != active.Epoch || orEmpty(c.TuningID) != orEmpty(active.TuningID); moved && !force {
			return notProven(view.Verdict, true)
		}
		if err := tx.Model(c).Update("tuning_id", id).Error; err != nil {
			return err
		}
		return s.addCarry(tx, c)
	})
	if err != nil {
		return view, err
	}
	s.parts.Jobs.Dispatch(ctx, active.WorkspaceID)
	return s.Tuning(ctx, caller, slug, id)
}

// requireProof takes the tuning's own verdict, or that of a later evaluation of it.
func (s *Service) requireProof(ctx context.Context, view Tuning, active compile.Pointer) error {
	var proofs int64
	err := s.db.WithContext(ctx).Raw(`SELECT count(*) FROM evaluations JOIN jobs USING (id)
		WHERE collection_id = ? AND footing = ? AND candidate->>'tuningId' = ? AND candidate - 'tuningId' = baseline - 'tuningId' AND result->>'verdict' = ?`,
		active.CollectionID, footing(active), view.ID, verdict.Improved).Scan(&proofs).Error
	if err == nil && proofs == 0 {
		return notProven(view.Verdict, view.Lapsed)
	}
	return err
}

func notProven(outcome string, lapsed bool) error {
	message := "The tuning was not shown to improve search. Review more searches and tune again, or send force."
	if lapsed {
		message = "The tuning was judged against a set-up that is no longer active. Evaluate it or tune again, or send force."
	}
	return ErrTuningNotProven.Saying(message).With("verdict", outcome).With("lapsed", lapsed)
}

// Deactivate has searches use no tuning.
func (s *Service) Deactivate(ctx context.Context, caller access.Caller, slug string) error {
	return s.parts.Corpus.Change(ctx, caller, slug, access.CollectionsCompile, func(tx *gorm.DB, c *models.Collection) error {
		return tx.Model(c).Update("tuning_id", nil).Error
	})
}
