private: true
