from models.arithmetic.primes import is_prime


def test_is_prime_matches_trial_division():
    assert all(is_prime(k) == (k > 1 and all(k % d for d in range(2, k))) for k in range(1800))
