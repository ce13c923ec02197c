2.2.4 healthy: |
  Get:1 http://10.77.0.1:8180/debian stable InRelease [845 B]
  Fetched 845 B in 1s (1369 B/s)
  Reading package lists...
  @@checksums
  2814255329 845 ./10.77.0.1:8180_debian_dists_stable_InRelease
2.2.4 no-key: |
  Get:1 http://10.77.0.1:8180/debian stable InRelease [845 B]
  Err:1 http://10.77.0.1:8180/debian stable InRelease
    The following signatures couldn't be verified because the public key is not available: NO_PUBKEY F56BC32023B1FE26
  Reading package lists...
  W: GPG error: http://10.77.0.1:8180/debian stable InRelease: The following signatures couldn't be verified because the public key is not available: NO_PUBKEY F56BC32023B1FE26
  E: The repository 'http://10.77.0.1:8180/debian stable InRelease' is not signed.
  @@checksums
2.2.4 mirror-list: |
  Get:1 file:/etc/apt/m.txt Mirrorlist [29 B]
  Get:2 http://10.77.0.1:8180/debian stable InRelease [845 B]
  Fetched 845 B in 1s (869 B/s)
  Reading package lists...
  @@checksums
  2814255329 845 ./_etc_apt_m.txt_dists_stable_InRelease
3.3.5 healthy: |
  Get:1 http://10.77.0.1:8180/debian stable InRelease [845 B]
  Fetched 845 B in 0s (3371 B/s)
  Reading package lists...
  @@checksums
  4022613193 845 ./10.77.0.1:8180_debian_dists_stable_InRelease
3.3.5 no-key: |
  Get:1 http://10.77.0.1:8180/debian stable InRelease [845 B]
  Err:1 http://10.77.0.1:8180/debian stable InRelease
    The signatures couldn't be verified because no keyring is specified
  Reading package lists...
  W: Signature verification failed: http://10.77.0.1:8180/debian stable InRelease: The signatures couldn't be verified because no keyring is specified
  E: The repository 'http://10.77.0.1:8180/debian stable InRelease' is not signed.
  @@checksums
3.3.5 closed-key: |
  Get:1 http://10.77.0.1:8180/debian stable InRelease [845 B]
  Err:1 http://10.77.0.1:8180/debian stable InRelease
    The signatures couldn't be verified because no keyring is specified
  Reading package lists...
  W: http://10.77.0.1:8180/debian/dists/stable/InRelease: The key(s) in the keyring /etc/apt/trusted.gpg.d/lab.gpg are ignored as the file is not readable by user executing gpgv.
  W: Signature verification failed: http://10.77.0.1:8180/debian stable InRelease: The signatures couldn't be verified because no keyring is specified
  E: The repository 'http://10.77.0.1:8180/debian stable InRelease' is not signed.
  @@checksums
3.3.5 armored-as-gpg: |
  Get:1 http://10.77.0.1:8180/debian stable InRelease [845 B]
  Err:1 http://10.77.0.1:8180/debian stable InRelease
    The signatures couldn't be verified because no keyring is specified
  Reading package lists...
  W: http://10.77.0.1:8180/debian/dists/stable/InRelease: The key(s) in the keyring /etc/apt/trusted.gpg.d/lab.gpg are ignored as the file has an unsupported filetype.
  W: Signature verification failed: http://10.77.0.1:8180/debian stable InRelease: The signatures couldn't be verified because no keyring is specified
  E: The repository 'http://10.77.0.1:8180/debian stable InRelease' is not signed.
  @@checksums
3.3.5 weak: |
  Get:1 http://10.77.0.1:8180/weak stable InRelease [545 B]
  Reading package lists...
  W: No Hash entry in Release file /var/tmp/gapcheck.987eb6e1bd8b0cad/releases/lists/partial/10.77.0.1:8180_weak_dists_stable_InRelease which is considered strong enough for security purposes
  E: The repository 'http://10.77.0.1:8180/weak stable InRelease' provides only weak security information.
  @@checksums
3.3.5 sha1: |
  Get:1 http://10.77.0.1:8180/sha1 stable InRelease [1103 B]
  Err:1 http://10.77.0.1:8180/sha1 stable InRelease
    Sub-process /usr/bin/sqv returned an error code (1), error message is: Verifying signature:            Policy rejected non-revocation signature (Text) requiring collision resistance   because: SHA1 is not considered secure since 2013-02-01T00:00:00Z
  Reading package lists...
  W: Signature verification failed: http://10.77.0.1:8180/sha1 stable InRelease: Sub-process /usr/bin/sqv returned an error code (1), error message is: Verifying signature:            Policy rejected non-revocation signature (Text) requiring collision resistance   because: SHA1 is not considered secure since 2013-02-01T00:00:00Z
  E: The repository 'http://10.77.0.1:8180/sha1 stable InRelease' is not signed.
  @@checksums
3.3.5 mirror-good: |
  Get:1 file:/etc/apt/m_1.txt Mirrorlist [29 B]
  Get:2 http://10.77.0.1:8180/debian stable InRelease [845 B]
  Fetched 845 B in 0s (3393 B/s)
  Reading package lists...
  @@checksums
  4022613193 845 ./_etc_apt_m%5f1.txt_dists_stable_InRelease
3.3.5 mirror-404: |
  Get:1 file:/etc/apt/m_1.txt Mirrorlist [27 B]
  Ign:2 http://10.77.0.1:8180/nope stable InRelease
  Err:3 http://10.77.0.1:8180/nope stable Release
    404  File not found [IP: 10.77.0.1 8180]
  Reading package lists...
  E: The repository 'mirror+file:/etc/apt/m_1.txt stable Release' does not have a Release file.
  @@checksums
3.3.5 mirror-refused: |
  Get:1 file:/etc/apt/m_1.txt Mirrorlist [21 B]
  Err:2 http://10.77.0.1:1/d stable InRelease
    Could not connect to 10.77.0.1:1 (10.77.0.1). - connect (111: Connection refused)
  Reading package lists...
  W: Failed to fetch mirror+file:/etc/apt/m_1.txt/dists/stable/InRelease  Could not connect to 10.77.0.1:1 (10.77.0.1). - connect (111: Connection refused)
  W: Some index files failed to download. They have been ignored, or old ones used instead.
  @@checksums
3.3.5 mirror-second: |
  Get:1 file:/etc/apt/m_1.txt Mirrorlist [78 B]
  Ign:2 http://10.77.0.1:8180/nope stable InRelease
  Get:2 http://10.77.0.1:8180/nope stable InRelease [845 B]
  Fetched 845 B in 0s (2637 B/s)
  Reading package lists...
  @@checksums
  4022613193 845 ./_etc_apt_m%5f1.txt_dists_stable_InRelease
3.3.5 mirror-no-key: |
  Get:1 file:/etc/apt/m_1.txt Mirrorlist [29 B]
  Get:2 http://10.77.0.1:8180/debian stable InRelease [845 B]
  Err:2 http://10.77.0.1:8180/debian stable InRelease
    The signatures couldn't be verified because no keyring is specified
  Reading package lists...
  W: Signature verification failed: http://10.77.0.1:8180/debian stable InRelease: The signatures couldn't be verified because no keyring is specified
  E: The repository 'mirror+file:/etc/apt/m_1.txt stable InRelease' is not signed.
  @@checksums
3.3.5 mirror-gone: |
  Err:1 file:/etc/apt/m_1.txt Mirrorlist
    File not found - /etc/apt/m_1.txt (2: No such file or directory)
  Ign:2 mirror+file:/etc/apt/m_1.txt stable InRelease
  Err:3 mirror+file:/etc/apt/m_1.txt stable Release
    Downloading mirror file failed
  Reading package lists...
  E: The repository 'mirror+file:/etc/apt/m_1.txt stable Release' does not have a Release file.
  @@checksums
3.3.5 mirror-expired: |
  Get:1 file:/etc/apt/m_1.txt Mirrorlist [30 B]
  Get:2 http://10.77.0.1:8180/expired stable InRelease [888 B]
  Reading package lists...
  E: Release file for mirror+file:/etc/apt/m_1.txt/dists/stable/InRelease is expired (invalid since 1089d 14h 57min 54s). Updates for this repository will not be applied.
  @@checksums
